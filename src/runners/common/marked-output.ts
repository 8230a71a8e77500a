import { type Exit, outputOf } from '../../sandbox/index.js'

// The reporters in assets/runners write these to both streams: `+` when a test begins, and its key when it has failed.
// biome-ignore lint/suspicious/noControlCharactersInRegex: they set a mark apart from what tests print
const mark = /\x1etieoff:(\+|\d+)\x1f/

/** For a runner that captures nothing: what each failed test printed, by its key, and the run's output with no marks. */
export function splitMarkedOutput(exit: Exit): { exit: Exit; printedBy: (key: number) => string } {
  const [stdout, stderr] = [splitStream(exit.stdout), splitStream(exit.stderr)]
  return {
    exit: { ...exit, stdout: stdout.text, stderr: stderr.text },
    printedBy: (key) => outputOf({ ...exit, stdout: stdout.byKey.get(key) ?? '', stderr: stderr.byKey.get(key) ?? '' }),
  }
}

function splitStream(stream: string) {
  const parts = stream.split(mark)
  const byKey = new Map<number, string>()
  for (let at = 1; at < parts.length; at += 2) {
    const key = Number(parts[at])
    if (!Number.isNaN(key)) byKey.set(key, (byKey.get(key) ?? '') + parts[at - 1])
  }
  return { byKey, text: parts.filter((_, at) => at % 2 === 0).join('') }
}
