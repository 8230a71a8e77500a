const assignment = /^[ \t]*(?:export[ \t]+)?([A-Za-z_]\w*)[ \t]*=[ \t]*("(?:\\.|[^"\\])*"|'[^']*'|.*).*(?:\r?\n)?/gm

/** Whether a file is named as `.env`, `.env.local` or `test.env` are. */
export function isDotenvFile(path: string): boolean {
  return /(^|\/)(\.env([.-][^/]+)?|[^/]+\.env|env\.(example|sample))$/.test(path)
}

export function parseDotenv(text: string): { name: string; value: string }[] {
  return [...text.replace(/^\uFEFF/, '').matchAll(assignment)].map(([, name = '', value = '']) => ({
    name,
    value: /^(["']).*\1$/s.test(value) ? value.slice(1, -1) : value.replace(/(^|\s)#.*/, '').trim(),
  }))
}

/** The text of a .env file without the lines that set these variables. */
export function withoutVariables(text: string, names: string[]): string {
  return text.replace(assignment, (line, name) => (names.includes(name) ? '' : line))
}
