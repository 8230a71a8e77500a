import type { PreparedTree } from '../../test-environment/index.js'
import { parseExpression } from '../expressions/expression.js'
import { type InputResult, type InputRun, toResult } from '../outcome.js'
import { InputRunner } from './input-runner.js'
import { runReadsTogether } from './share-services.js'
import { hasServices } from './side-effects.js'

/** Runs each input once. None sees what another has written, to the tree or to a service. */
export async function runInputs(tree: PreparedTree, commands: string[]): Promise<InputResult[]> {
  return (await runEachOnce(tree, commands)).map(toResult)
}

/** The whole runs, in the order of `commands`. `runIndex` says how often they have run before. */
export async function runEachOnce(tree: PreparedTree, commands: string[], runIndex = 0): Promise<InputRun[]> {
  if (commands.length === 0) return []
  const distinct = [...new Set(commands)]
  const runs = new Map<string, InputRun>()
  const keep = (more: InputRun[]) => {
    for (const run of more) runs.set(run.command, run)
  }
  await tree.use(async () => {
    const runner = new InputRunner(tree, runIndex)
    keep(await runExpressions(runner, distinct.filter(parseExpression)))
    const rest = distinct.filter((command) => !runs.has(command))
    if (hasServices(tree)) keep(await runReadsTogether(runner, rest))
    for (const command of rest) if (!runs.has(command)) keep((await runner.run([command])).runs)
  })
  return commands.flatMap((command) => runs.get(command) ?? [])
}

// Halving finds one writer among many cheaply, but would double the work where all of them write.
const fewestToHalve = 16

/** Expressions share a process for as long as none of them leaves anything that another could see. */
async function runExpressions(runner: InputRunner, commands: string[]): Promise<InputRun[]> {
  if (commands.length === 0) return []
  const { runs, wroteFiles, reachedService } = await runner.run(commands)
  if (commands.length === 1 || !(wroteFiles || reachedService)) return runs
  const size = commands.length < fewestToHalve ? 1 : Math.ceil(commands.length / 2)
  const apart: InputRun[] = []
  for (let start = 0; start < commands.length; start += size)
    apart.push(...(await runExpressions(runner, commands.slice(start, start + size))))
  return apart
}
