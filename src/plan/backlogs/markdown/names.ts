// What people call the parts of a backlog. Each pattern is tried on a name without its markup.

import { subjectWordsOf } from '../../steps/request-parts.js'
import { descendantsOf, type Part } from './tree.js'

/** The whole name, but for numbers and symbols around it, and a remark in brackets. */
const named = (...names: string[]) => new RegExp(String.raw`^\P{L}*(${names.join('|')})( \(.*\))?\P{L}*$`, 'iu')

/** Holds tasks, and says nothing about them. */
export const groupName =
  /^\P{L}*((phase|sprint|milestone|week|epic|release|version|v|p) ?\d|(phase|sprint|milestone|epic)( \w+)?:|(to[ -]?do|backlog|tasks|task list|now|next|later|doing|in progress|open|pending( changes)?|bugs|features|chores|ideas|(high|medium|low)( priority)?)\P{L}*$)/iu
/** The section of a design that lists its work. */
export const workName = named(
  '((detailed|proposed|suggested|step-by-step) )?implementation( (steps|plan|phases|order|tasks|roadmap|checklist))?',
  '((proposed|required|planned|code) )?changes( (required|needed|to make))?',
  '(task|work) (breakdown|items)|(detailed )?(steps|plan)',
)
export const excludedName = named('non-goals|out of scope|legend|what we.re not doing')
export const asideName = named(
  'notes?|overview|introduction|background|context|summary|goals?|references|(table of )?contents|open questions',
  'description|problem( statement)?|motivation|purpose|root cause|current state|(development )?approach',
  'risks?( (and|&) mitigations?)?|(key |design )?decisions|technical details|test(ing)? strategy|validation commands',
  '(key|critical|relevant|affected) files( (by|per|for|to) .*)?|files( (to|changed|modified|touched).*)?|progress tracking|post-completion',
)
/** Says how to work. */
export const rulesName =
  /^\P{L}*((general|ground|house|project|shared|global|coding|code|technical|important|agent|implementation|set-?up|dev|development|testing|team|repo) )?(rules|conventions|constraints|guidelines|instructions|principles|standards|style( guide)?|assumptions|glossary|tech stack|context|notes|about|how (to|we) work|before you (start|begin)|read (me |this )?first|keep in mind)( (for|to) ((the|all|every|each) )?(agents?|tasks?|tickets?)| (and|&) (rules|conventions|constraints|guidelines|context|notes))?\P{L}*$/iu
/** Its boxes are a rule for every task, and are never ticked for good. */
export const standingCriteriaName = named('definition of done')
/** Says when work is done, so its boxes are no tasks. */
export const criteriaName = named(
  'acceptance|(acceptance|success|exit|completion) criteria|done when|definition of done|steps to reproduce',
  '((manual|automated) )?verification( (steps|plan))?|test plan|(test|testing|verification|review|qa) checklist',
)

export const imperative =
  /^\P{L}*(add|allow|build|change|create|delete|fix|handle|implement|let|make|migrate|move|refactor|remove|rename|replace|show|support|update|upgrade|use|validate|write) \S/iu
/** Verbs that start no name of a topic, as "Build commands" and "Use cases" do. */
export const sureImperative = /^\P{L}*(add|allow|create|delete|fix|implement|let|remove|rename|show) \S/iu
export const namesTests = /^(\S+ ){0,4}\W*test(s|ing)?\b/i
const standingOrder = /\b(each|every|any|all|always|never|only|no|if|when|whenever|before|after|tests?|new)\b/i

/** "Add a note to an order" is work, and "Add a test for each change" is a rule. */
export const ordersWork = (name: string) =>
  (sureImperative.test(name) || /^(build|support) /i.test(name)) && !standingOrder.test(name)

/** A section "Notes" that says "Add a note to an order" is about the product's notes. */
export function namesFeature(section: Part): boolean {
  const subject = subjectWordsOf(section.name).at(-1) ?? ''
  return descendantsOf(section).some(({ name }) => ordersWork(name) && subjectWordsOf(name).includes(subject))
}

export const most = <T>(all: T[], holds: (each: T) => unknown) => all.filter(holds).length * 2 > all.length
