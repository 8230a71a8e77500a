import type { z } from 'zod'
import { CannotRunError, clip } from '../../support/index.js'
import { pathOf, urlOf } from '../app.js'
import type { QaSession } from '../browser/session.js'
import { BrowserVisit, reasonOf } from '../browser/visit.js'
import { type BugCandidate, openPage } from '../candidates.js'
import type { ExplorationLog } from '../explorer/exploration-log.js'
import { RecordedWalk } from '../explorer/walk.js'
import { idSlot, passwordSlot } from '../marks.js'
import { checkAssertion } from '../replay/assertion.js'
import { assertionWords, sentence, stepWords } from '../replay/describe.js'
import { type Device, Diverged, type ReplayAssertion, type ReplayStep } from '../replay/format.js'
import type { Criterion } from './criteria.js'
import { asData, dataRule, readSnapshot } from './snapshot.js'
import type { TesterConversation, Testers } from './testers.js'
import { resolveAssertion, resolveStep, testerTools } from './tools.js'

export interface TesterContext {
  session: QaSession
  log: ExplorationLog
  testers: Testers
  requirements: string
  criteria: Criterion[]
  device: Device
  /** The most tool calls for one criterion. */
  maxSteps: number
  /** Ends the testing. What has been concluded by then may still be reviewed, until `reviewSignal`. */
  signal: AbortSignal
  reviewSignal: AbortSignal
}

/** What a tester came to. `candidate` holds the steps and the assertion, whether that held or not. */
export type Conclusion =
  | { verdict: 'met' | 'broken'; candidate: BugCandidate; page: string; by: string }
  | { verdict: 'unchecked' | 'untested'; reason: string }

const system = `You test one acceptance criterion of a web app in a real browser. Your aim is to find a bug: try the boundary, the second time, the unusual order. Make one tool call at a time.
Your steps and final assertion are replayed without you, now and after later changes, so:
- Take the shortest way. After a detour, restart and do only what is needed.
- Put ${idSlot} in the name of anything that you create, and rely on no data that other testers may change.
- Assert the result that the criterion is about, as narrowly as you can, and in no wording that the requirements leave open. Work out the right value yourself.
- Before asserting that something is gone, use see to show that it was there.
- A feature that is missing is broken: assert that its control is visible.
- Write ${passwordSlot} for the user's password.
${dataRule}`

/** A tester with a browser of its own works on one criterion. */
export class Tester {
  private readonly history: string[] = []
  private turns = 0
  /** How much of the history it has been told. */
  private told = 0
  private part = 1

  constructor(
    private readonly context: TesterContext,
    private readonly conversation: TesterConversation,
    private readonly criterion: Criterion,
    private readonly rotation: number,
  ) {}

  /** Throws a `CannotRunError` when no answer comes or a limit of the run is reached. */
  async test(): Promise<Conclusion> {
    const { session, log, maxSteps } = this.context
    let { device } = this.context
    while (this.turns < maxSteps) {
      const ending = await BrowserVisit.during(session, device, session.paces.patient, async (visit) => {
        const walk = new RecordedWalk(visit, log)
        await walk.retrace([openPage('')])
        while (this.turns < maxSteps) {
          const end = await this.turn(walk)
          if (end) return end
        }
        return undefined
      })
      if (ending && 'verdict' in ending) return ending
      device = ending?.device ?? device
    }
    return { verdict: 'untested', reason: `The tester came to no conclusion in ${maxSteps} steps.` }
  }

  private async turn(walk: RecordedWalk): Promise<Conclusion | { device?: Device } | undefined> {
    const { signal, testers } = this.context
    const page = await readSnapshot(walk.visit, testers.partSize, this.part)
    const call = await this.ask(walk.visit, page)
    this.part = call.name === 'read' ? call.input.part : 1
    const done = walk.length
    try {
      if (call.name === 'give_up') return { verdict: 'unchecked', reason: clip(call.input.reason, 300) }
      if (call.name === 'restart') return this.restart(call.input.device)
      if (call.name === 'conclude') return { ...(await this.conclude(walk, call.input)), page, by: call.by }
      if (call.name === 'act') await this.act(walk, await resolveStep(walk.visit, call.input), call.input.note)
      if (call.name === 'see') await this.see(walk, await resolveAssertion(walk.visit, call.input))
      if (call.name === 'advise') this.advise(walk, call.input)
    } catch (error) {
      if (error instanceof CannotRunError || signal.aborted) throw error
      this.history.push(`Your ${call.name} failed: ${clip(walk.visit.generalise(reasonOf(error)), 500)}`)
      // A step that half happened could not be replayed.
      if (walk.length > done) return this.restart(undefined)
    }
    return undefined
  }

  private ask({ device, app }: BrowserVisit, page: string) {
    const { requirements, signal, maxSteps } = this.context
    const standing = [
      `Your criterion: ${this.criterion.text}`,
      `You are on a ${device}${app.user ? `, logged in as ${app.user}` : ''}, with ${maxSteps - this.turns} calls left.`,
    ]
    const story = (from: number) => asData(this.history.slice(from).join('\n') || 'Nothing.')
    const prompt = [...standing, `So far:\n${story(0)}`, page].join('\n\n')
    const update = this.turns > 0 ? [`What happened:\n${story(this.told)}`, ...standing, page].join('\n\n') : undefined
    this.turns++
    this.told = this.history.length
    const question = {
      system,
      background: `Requirements:\n${requirements}`,
      prompt,
      update,
      tools: testerTools,
      signal,
    }
    return this.conversation.ask({ task: 'test', ...question, rotation: this.rotation })
  }

  private restart(device: Device | undefined) {
    this.history.push('Started again in a new browser. No step above counts.')
    return { device }
  }

  private async act(walk: RecordedWalk, given: ReplayStep, note: string | undefined): Promise<void> {
    const { app } = walk.visit
    const step = given.do === 'open' ? { ...given, path: pathOf(app, urlOf(app, given.path)) } : given
    const isTravel = step.do === 'open' || (step.do === 'click' && step.target.role === 'link')
    await walk.segment(isTravel, () => walk.do(step))
    this.history.push(`${stepWords(step)}${note ? ` (${clip(note, 300)})` : ''}`)
  }

  private async see(walk: RecordedWalk, assertion: ReplayAssertion): Promise<void> {
    const actual = await checkAssertion(walk.visit, assertion)
    if (actual === undefined) await walk.segment(false, () => walk.do({ do: 'see', assertion }))
    const seen = walk.visit.generalise(actual ?? '')
    this.history.push(`${actual ? 'False' : 'True'}: ${assertionWords(assertion)}. ${seen}`)
  }

  private advise(walk: RecordedWalk, { title, expected, actual }: z.infer<typeof testerTools.advise>): void {
    const texts = { title: clip(title, 160), expected: clip(expected, 500), actual: clip(actual, 500) }
    const doubt = "It is a model's opinion, which no replay can check."
    walk.monitor.record({ ...texts, severity: 'low', doubt, names: [`advice ${title}`] })
    this.history.push(`Advised: ${texts.title}`)
  }

  private async conclude(walk: RecordedWalk, input: z.infer<typeof testerTools.conclude>) {
    const { visit, path } = walk
    const { verdict, title, severity = 'medium' } = input
    const assertion = await resolveAssertion(visit, input)
    const actual = await checkAssertion(visit, assertion)
    if ((actual === undefined) !== (verdict === 'met'))
      throw new Diverged(
        `You said ${verdict}, but that ${assertionWords(assertion)} is ${actual ? `false. ${actual}` : 'true.'}`,
      )
    // Leaving out anything but the way there could make the assertion fail for want of a step.
    const start = walk.segments.findIndex(({ isTravel }) => !isTravel)
    const segments = walk.segments.map((segment, index) => ({
      ...segment,
      isNeeded: (start >= 0 && index >= start) || segment === walk.segments.at(-1),
    }))
    const { text } = this.criterion
    const expected = `${text} So ${assertionWords(assertion)}.`
    const headline = sentence(clip((actual && title) || text, 160))
    const texts = visit.generalise({ title: headline, expected, actual: actual ?? '', where: path })
    const names = [`criterion ${text}`]
    const candidate = { ...texts, severity, device: visit.device, segments, assertion, names, criterion: text }
    return { verdict, candidate }
  }
}
