import { z } from 'zod'
import { findAppService } from '../../../environment/index.js'
import { type CheckKind, refuseExport } from '../check-kind.js'

const schema = z.object({ kind: z.literal('qa'), task: z.string() })

/** A task that is tried in a browser, on the app among the plan's services. */
export const qaKind: CheckKind<z.infer<typeof schema>> = {
  schema,
  label: 'qa',
  read: ({ text, masked }) => [{ kind: 'qa', task: masked.source(text) }],
  write: ({ task }) => `qa: ${task}`,

  reportUnmetNeeds(uses, { qa = {}, services }, problems) {
    const [atSettings, atFirstUse] = [problems.at(1), problems.at(uses[0]?.line ?? 1)]
    if (qa.service !== undefined && !Object.hasOwn(services, qa.service))
      atSettings.error(`"qa.service" names ${qa.service}, which is not under "services".`)
    else if (!(qa.service ?? findAppService(services)))
      atFirstUse.error('A qa: check needs the app. Add it to the settings: services: {app: {start: …}}.')
    const isByAgent = (qa.agent ?? qa.agentCmd) !== undefined
    if ([qa.agent, qa.agentCmd, qa.models?.[0]].filter((tester) => tester !== undefined).length > 1)
      atSettings.error('"qa" names more than one tester. Keep one of "agent", "agent-cmd" and "models".')
    if (qa.model !== undefined && !isByAgent)
      atSettings.error('"qa.model" is the model of "qa.agent". Name the agent, or write "models: [PROVIDER/MODEL]".')
    if (qa.budget !== undefined && !qa.prices && !isByAgent)
      atSettings.error('"qa.budget" needs "qa.prices", since providers report tokens and not dollars.')
    if (isByAgent || qa.models?.length) return
    for (const { line } of uses)
      problems.at(line).warn('With no "qa.models" or "qa.agent", a qa: check can fail its step but never verify it.')
  },

  judgedBy: 'runner',
  hasNamedCases: true,
  isRerunToVerify: false,
  // A model may answer differently each time.
  isCacheable: false,
  findExportProblem: refuseExport,
}
