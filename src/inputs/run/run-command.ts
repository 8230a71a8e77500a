import { mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import { describeIfBinary } from '../../masks/index.js'
import type { ExecContext } from '../../runners/index.js'
import { hashOf, readRegularFile, removePath } from '../../support/index.js'
import { type InputExit, mostOutput } from '../outcome.js'

// The command gets real pipes, on which /dev/stdout can be opened, and `tee` keeps every byte. A process that it left in
// the background holds those pipes open, so the shell is ended a second after the command. Process ids start afresh in
// each sandbox, so each run first uses up a different number of them, and a printed id varies as it does elsewhere.
const capture = `out=$1 spare=$2
while [ "$spare" -gt 0 ]; do (:); spare=$((spare - 1)); done
{ { (exec /bin/sh -c "$3" </dev/null 3>&-); echo $? >"$out/code"; (exec /bin/sh -c "sleep 1; kill $$" >/dev/null 2>&1 3>&-) &
} 2>&1 >&3 | tee "$out/stderr" >&2; } 3>&1 | tee "$out/stdout"`

interface CommandOptions {
  env: Record<string, string>
  limitMs: number
  /** How many times it has run before. */
  runIndex: number
}

/** Runs a shell command with no input, until it ends, prints too much or runs out of time. */
export async function runCommand(context: ExecContext, command: string, options: CommandOptions): Promise<InputExit> {
  if (command.includes('\0') || Buffer.byteLength(command) > 100_000)
    return { stdout: '', stderr: 'The command is too long for a shell, or holds a NUL character.', code: 126 }
  const out = mkdtempSync(join(context.scratch, 'input-'))
  const flood = new AbortController()
  let printed = 0
  const onOutput = (text: string) => {
    printed += text.length
    if (printed > mostOutput) flood.abort()
  }
  const argv = ['/bin/sh', '-c', capture, 'sh', out, String(options.runIndex * 7), command]
  const env = { ...cargoVariables(context, command), ...options.env }
  const exit = await context.exec(argv, { env, onOutput, timeoutMs: options.limitMs, signal: flood.signal })
  const read = (name: string) => readRegularFile(out, name)
  const textOf = (stream: 'stdout' | 'stderr') => {
    const bytes = exit.ended ? undefined : read(stream)
    return bytes ? (describeIfBinary(bytes) ?? bytes.toString()) : exit[stream]
  }
  const code = exit.ended ? undefined : Number(read('code')?.toString() || exit.code)
  const result = { stdout: textOf('stdout'), stderr: textOf('stderr'), code }
  removePath(out)
  return result
}

/** What Cargo compiles into the tree would be thrown away after each input. It goes by times, so each checkout has its own. */
function cargoVariables({ cache, root, env }: ExecContext, command: string): Record<string, string> {
  if (env.CARGO_TARGET_DIR || !/\bcargo +run\b/.test(command) || /\btarget\b/.test(command)) return {}
  return { CARGO_TARGET_DIR: join(cache, `cargo-inputs-${hashOf(root)}`) }
}
