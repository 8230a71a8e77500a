import { secretsInText } from '../../../support/index.js'
import { isSettingsFile } from '../../secrets/secrets.js'

/** A history has too much text to parse, so only the lines that have one of these are read. */
const hint =
  /secret|passw|token|key|:\/\/[^\s/]*@|\b(sk-|gh[pousr]_|github_pat_|xox.-|AKIA|eyJ|ya29\.|[sr]k_live_|glpat-|npm_)/i
/** Letters and a digit, and none of a pattern's brackets. */
const keyLike = /^(?=.*\d)(?=.*[a-z]{2})[^\s[\]]+$/i
const longestLine = 2000
const privateKey = /(?<=-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)[^-]{40,}/g

/**
 * What looks like a key or a password in an old file or message, though the run does not know it. Someone may have taken
 * it out of the project and never changed it.
 */
export function findOldSecrets(text: string, path = ''): string[] {
  if (text.includes('\0')) return []
  const lines = text.split('\n').filter((line) => line.length <= longestLine && hint.test(line))
  const found = secretsInText(lines.join('\n')).filter((value) => keyLike.test(value))
  // In code, what follows `token =` without quotes is a name.
  const isName = (value: string) => /^[\w.]{1,19}$/.test(value) && !new RegExp(`["'\`:]${value}`).test(text)
  const keys = text.includes('PRIVATE KEY-----') ? (text.match(privateKey) ?? []) : []
  // A part that is cut from a text would keep all of that text in memory.
  return structuredClone([...found.filter((value) => !path || isSettingsFile(path) || !isName(value)), ...keys])
}
