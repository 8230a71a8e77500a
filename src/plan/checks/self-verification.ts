import { bareWords } from '../markdown/typed-text.js'

const coder =
  '(?:(?:coding|ai|second|another|reviewer|review|sub)[ -]?)?(?:agent|ai|llm|claude(?: code)?|codex|copilot|gemini|(?:chat)?gpt|aider)'
// These also name parts of the products that people build.
const anyone = `(?:${coder}|model|assistant|bot|cursor)`
const kinds = '(?:(?:own|new|added|unit|integration|generated|written|local|passing)[ -])*'
const tests = `${kinds}(?:tests?|test suite|specs?|checks?)`
const word = `${kinds}(?:word|say[ -]so|claim|review|report|summary|judge?ment|opinion|confirmation|verification|assessment)`
const will = '(?:(?:will|should|must|can|has|to|also|just|then|itself) )*(?:self-)?'
const says =
  '(?:says?|said|tells?|confirm|verif(?:y|ie)|report|claim|check|test|review|validate|decide|declare|approve|think|judge|sign)(?:s|e?d)?'
const writes =
  '(?:writes?|wrote|written|adds?|added|creates?|created|generates?|generated|provides?|makes?|made|runs?|ran)'
const done =
  '(?:so|done|ok|success|complete|finished|it|itself|its|they|all|everything|tests?|the (?:tests?|work|diff|code|change))'
const lead =
  /^(?:(?:the|an?|all|only|just|any|whatever|whichever|run|use|pass|passes|passing|green|when|once|if|that|make sure|ensure|check|see|rely on|per|have|let|keeps) )+/

/** At the start of the item, these need nothing more. */
const openings = [
  `${coder} ${will}${says}\\b`,
  `${coder}$`,
  `(?:ask|trust) (?:the )?${coder}\\b`,
  `its ${tests}\\b`,
  `it says (?:so|done|it)\\b`,
  `it ${will}${writes} (?:its )?${tests}\\b`,
]

/** At the start of any clause. */
const clauses = [
  `(?:${coder}(?:'s|s'|s)?|${anyone}'s)[ -](?:${tests}|${word})\\b`,
  `${anyone} ${will}${says}(?: (?:that|me|us))?(?: ${done}\\b|$)`,
  `${anyone} ${will}${writes} (?:(?:and \\w+|its|the|some|a) )*${tests}\\b`,
  `(?:(?:its|their) )?own ${tests}\\b`,
  `${tests} (?:(?:that|which) )?(?:the )?(?:${anyone}|it) ${will}${writes}\\b`,
  `(?:${tests} (?:\\w+ ){0,3}|(?:verified|checked|tested|reviewed|confirmed|approved|review) )(?:by|from) (?:the |an? )?(?:${coder}|model|assistant)\\b`,
  `self[ -]?(?:review|check|test|verif(?:y|ie|ication)|report|assess(?:ment)?|written tests?)(?:s|e?d|ing)?(?:$| (?:by|only|pass|is|of (?:the|its) (?:diff|work|code|change)))`,
  `(?:take (?:its|(?:the )?${anyone}'s) word|trust (?:it|the ${anyone})$)`,
]

const opening = new RegExp(`^(?:${openings.join('|')})`)
const clause = new RegExp(`^(?:${clauses.join('|')})`)

/** Whether prose leaves the judging to the agent. A person who looks at the agent's work is still a person. */
export function isSelfVerification(prose: string): boolean {
  const text = bareWords(prose).toLowerCase().replaceAll('"', '')
  if (/^(i|we)('ll| will)? (?!trust|rely|take|accept)/.test(text)) return false
  const parts = text
    .replace(/^(i|we) (trust|rely on|accept) |^(i|we) /, '')
    .split(/[,;:.!()]| - | \+ | (?:and|then|plus) (?!runs?\b)/)
    .map((part) => part.trim().replace(lead, ''))
  return opening.test(parts[0] ?? '') || parts.some((part) => clause.test(part))
}
