import { readBacklog } from '../../../../src/plan/backlogs/read-backlog.js'
import { writeLinks } from '../../../../src/plan/steps/links.js'

export const read = (text, name) =>
  readBacklog(typeof text === 'string' ? text : JSON.stringify(text, null, 1), `/shop/${name}`, '/shop')
export const idsOf = ({ steps }) => steps.map(({ id }) => id)
/** Each step as its id and its "Builds on" cell. */
export const linksOf = ({ steps }) => steps.map((step) => `${step.id}: ${writeLinks(step)}`)
export const requestsOf = ({ steps }) => steps.map(({ request }) => request)
export const warningsOf = ({ warnings }) => warnings.map(({ message }) => message)
export const leftOutOf = ({ leftOut }) => leftOut.map(({ title, reason }) => `${title}: ${reason}`)
