import { describeBilling, findAgents } from '../../../agents/index.js'
import { sealText, statusMark, styleFor } from '../../../report/index.js'
import { type Runner, runners } from '../../../runners/index.js'
import { inheritedEnvironment, measureMachine, outputOf, runProcess } from '../../../sandbox/index.js'
import { stateFolder } from '../../../store/index.js'
import { oneLine } from '../../../support/index.js'
import { type OutputOptions, printResult } from '../../terminal/output.js'

export async function doctor(options: OutputOptions): Promise<void> {
  const state = stateFolder()
  const seal = await measureMachine(state)
  const agents = findAgents().map(({ adapter: { name, install, isAcp = false, isUntried = false }, program }) => ({
    name,
    installed: program !== undefined,
    path: program ?? null,
    install,
    acp: isAcp,
    untried: isUntried,
    billing: (program && describeBilling(name)) ?? null,
  }))
  const found = await Promise.all(runners.map(findRunner))
  const style = styleFor(process.stdout)
  const row = (name: string, installed: boolean, note: string) =>
    `  ${statusMark(installed ? 'verified' : 'blocked', style)} ${name.padEnd(15)} ${note}`
  const { isolation, reason = null, fix = [], limits } = seal
  const cure = reason ? [...fix, 'Until then, a command that starts an agent needs --no-sandbox.'] : []
  const advice = [...limits, ...cure].map((line) => `  ${line}`)
  const absent = agents.filter(({ acp, installed }) => acp && !installed)
  const agentLines = ({ name, installed, path, install, untried, billing }: (typeof agents)[number]) => [
    row(name, installed, `${path ?? style.colors.dim(install)}${untried ? ' (untried)' : ''}`),
    ...(billing ? [`    ${billing}`] : []),
  ]
  printResult(options, { isolation, reason, fix, limits, state, agents, runners: found }, () =>
    [
      `Seal: ${sealText(seal)}`,
      ...advice,
      `State: ${state}`,
      'Agents (any other works through --agent-cmd):',
      ...agents.filter((agent) => !absent.includes(agent)).flatMap(agentLines),
      ...(absent.length > 0 ? [`  Also known, and not installed: ${absent.map(({ name }) => name).join(', ')}`] : []),
      "Test runners (a plan's setup can install more):",
      ...found.map(({ name, installed, version }) => row(name, installed, version ?? style.colors.dim('not found'))),
    ].join('\n'),
  )
}

async function findRunner({ name, versionCommand }: Runner) {
  const env = { ...inheritedEnvironment([]), PATH: `${process.env.PATH}:${process.cwd()}/node_modules/.bin` }
  const exit = await runProcess({ argv: versionCommand, cwd: process.cwd(), env, timeoutMs: 30_000 })
  const installed = exit.code === 0
  return { name, installed, version: installed ? oneLine(/.*\w.*/.exec(outputOf(exit))?.[0] ?? '') : null }
}
