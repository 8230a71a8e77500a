export const exitCodes = { passed: 0, failed: 1, badInput: 2, waiting: 3, error: 4 } as const

export interface OutputOptions {
  json?: boolean
}

/** Prints a command's result: the data under `--json`, and otherwise the text. */
export function printResult({ json }: OutputOptions, data: unknown, text: () => string): void {
  process.stdout.write(`${json ? JSON.stringify(data, null, 2) : text()}\n`)
}
