/**
 * The choice on the last line that holds `label: choice` and nothing else, apart from Markdown's emphasis and a full
 * stop. A prompt names the choices inside a sentence, so an agent that repeats it has not answered.
 */
export function parseChoice<Choice extends string>(
  text: string,
  label: string,
  choices: readonly Choice[],
): Choice | null {
  const withoutMarks = (line: string) => line.replace(/[*_`#]|\.\W*$/g, '')
  const lines = text.split('\n').map((line) => withoutMarks(line).replace(/\s+/g, ' ').trim().toLowerCase())
  const choiceOn = (line: string) => choices.find((choice) => line.replace(/ ?: ?/, ':') === `${label}:${choice}`)
  return lines.map(choiceOn).findLast((choice) => choice !== undefined) ?? null
}

/** Other people's text inside a prompt, in a fence that it cannot close. */
export function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, ticks) => Math.max(most, ticks.length), 2)
  const fence = '`'.repeat(longest + 1)
  return `${fence}\n${text}\n${fence}`
}
