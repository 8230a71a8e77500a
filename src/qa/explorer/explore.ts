import { setTimeout as sleep } from 'node:timers/promises'
import { debuglog } from 'node:util'
import { hashOf } from '../../support/index.js'
import type { QaSession } from '../browser/session.js'
import { BrowserVisit } from '../browser/visit.js'
import { openPage, type Segment } from '../candidates.js'
import { pageOf, patternOf } from '../marks.js'
import { type Device, Diverged } from '../replay/format.js'
import type { ExplorationLog } from './exploration-log.js'
import { Frontier, type Move, type PendingMove, ranks } from './frontier.js'
import { movesOf } from './moves.js'
import { RecordedWalk } from './walk.js'

export interface ExploreOptions {
  /** The first is explored in full. The others load each kind of page, and try what only they show. */
  devices: Device[]
  jobs: number
  seed: number
  /** The time at which to stop. */
  until: number
  signal: AbortSignal
}

const debug = debuglog('tieoff-qa')
const longestWalk = 45
const mostAxeRuns = 60

/** Tries each link, form and control that it can reach. Says how many moves were left untried. */
export async function explore(session: QaSession, log: ExplorationLog, options: ExploreOptions): Promise<number> {
  const explorer = new Explorer(session, log, options)
  const start = Date.now()
  const after = (share: number) => start + share * (options.until - start)
  const { jobs } = options
  // Reading comes first, so that what is wrong from the start is seen before anything is written.
  await explorer.drain(ranks.reading, jobs, after(0.3))
  await explorer.drain(ranks.again, jobs, after(0.75))
  await explorer.wander(after(0.85))
  await explorer.drain(ranks.again, jobs, after(0.88))
  await explorer.drain(ranks.destructive, session.app.reset ? 1 : jobs, after(1))
  return explorer.frontier.upTo(ranks.destructive).length
}

class Explorer {
  readonly frontier = new Frontier()
  private readonly usualFamilies = new Set<string>()
  private axeRuns = 0

  constructor(
    private readonly session: QaSession,
    private readonly log: ExplorationLog,
    private readonly options: ExploreOptions,
  ) {
    this.offerPage('', [openPage('')], options.devices.slice(0, 1))
  }

  private offerPage(page: string, segments: Segment[], devices: Device[]): void {
    for (const device of devices) {
      const key = `page ${device} ${page}`
      this.frontier.offer({ key, family: key, rank: ranks.reading }, device, segments)
    }
  }

  private isOver(until: number): boolean {
    return Date.now() > until || this.options.signal.aborted || !this.session.pool.isUp
  }

  /** Works off the frontier up to a rank, in several contexts at once. */
  async drain(rank: number, jobs: number, until: number): Promise<void> {
    let busy = 0
    const work = async () => {
      while (!this.isOver(until)) {
        const [job] = this.frontier.upTo(rank)
        if (!job && busy === 0) return
        if (!job) await sleep(50)
        else {
          busy++
          this.frontier.take(job)
          if (rank === ranks.destructive) await this.session.app.reset?.()
          await this.withWalk(job.device, (walk) => this.runJob(walk, job, rank, until))
          busy--
        }
      }
    }
    await Promise.all(Array.from({ length: jobs }, work))
  }

  /** Seeded random walks, for bugs that only an order of actions brings out. */
  async wander(until: number): Promise<void> {
    const { devices, seed } = this.options
    const length = Math.min(12, this.usualFamilies.size)
    const wander = (device: Device, index: number) =>
      this.withWalk(device, async (walk) => {
        const random = createRandom(seed, index)
        await walk.retrace([openPage('')])
        for (let made = 0; made < length && !this.isOver(until); made++) {
          const moves = movesOf(walk).filter(({ rank, isFollowUp }) => rank <= ranks.usual && !isFollowUp)
          await (moves[random(moves.length)]?.make() ?? walk.retrace([openPage('')]))
        }
      })
    if (length > 1 && !this.isOver(until)) await Promise.all([...devices.slice(0, 1), ...devices].map(wander))
  }

  /** A walk ends at its first step that fails. What it saw until then is kept. */
  private async withWalk(device: Device, use: (walk: RecordedWalk) => Promise<void>): Promise<void> {
    await BrowserVisit.during(this.session, device, this.session.paces.quick, (visit) => {
      const walk = new RecordedWalk(visit, this.log)
      walk.onSegment = () => this.offerMoves(walk)
      return use(walk)
    }).catch((error) => debug('a walk ended: %s', error instanceof Diverged ? error.message : error))
  }

  /** Puts what the page offers on the frontier. */
  private async offerMoves(walk: RecordedWalk): Promise<void> {
    const { visit } = walk
    if (visit.traffic.isDry || visit.status >= 400 || walk.length > longestWalk) return
    const segments = walk.way
    const firsts = movesOf(walk).filter((move) => !move.isFollowUp && this.frontier.offer(move, visit.device, segments))
    const page = `${pageOf(walk.path)} ${patternOf(walk.view.selected.join())}`
    if (segments.every(({ isTravel }) => isTravel)) this.offerPage(page, segments, this.options.devices.slice(1))
    const isNew = this.frontier.isFirst(`axe ${pageOf(walk.path)}`) || firsts.some(({ isTravel }) => !isTravel)
    if (isNew && this.axeRuns++ < mostAxeRuns) await walk.monitor.noteAxe()
  }

  /** Goes to a job and makes its move, then those that are near, then jobs that are only a page load away. */
  private async runJob(walk: RecordedWalk, first: PendingMove, rank: number, until: number): Promise<void> {
    const { frontier } = this
    const isFinished = () => walk.length > longestWalk - 15 || walk.visit.traffic.isDry || this.isOver(until)
    for (let job: PendingMove | undefined = first; job; ) {
      const key: string = job.key
      const isThere = await walk.retrace(job.segments).then(
        () => true,
        () => false,
      )
      const move = isThere ? movesOf(walk).find((one) => one.key === key) : undefined
      if (!move && !(isThere && key.startsWith('page '))) return frontier.putBack(job)
      let cause = move && (await this.makeMove(walk, move))
      while (!isFinished() && rank !== ranks.destructive) {
        const near = this.takeNearby(walk, rank, cause)
        if (!near) break
        cause = (await this.makeMove(walk, near)) ?? cause
      }
      const isClose = ({ segments, device, misses }: PendingMove) =>
        segments.length === 1 && device === walk.visit.device && misses === 0
      job = isFinished() || rank === ranks.destructive ? undefined : frontier.upTo(rank).slice(0, 10).find(isClose)
      if (job) frontier.take(job)
    }
  }

  /** The most urgent untried move of this page. After a change to the data, other pages are worth a second look. */
  private takeNearby(walk: RecordedWalk, rank: number, cause: string | undefined): Move | undefined {
    const moves = movesOf(walk)
    const jobs = this.frontier.upTo(rank)
    const latestRank = Math.max((jobs[0]?.rank ?? 0) + 1, ranks.unusual)
    const isHere = (job: PendingMove) => job.device === walk.visit.device && moves.some(({ key }) => key === job.key)
    const job = jobs.find((each) => each.rank <= latestRank && isHere(each))
    const links = cause && !(job && job.rank <= ranks.usual) ? moves.filter(({ isTravel }) => isTravel) : []
    const revisit = links.slice(0, 8).find(({ family }) => this.frontier.isFirst(`${family} after ${cause}`))
    return revisit ?? (job && this.frontier.take(job) && moves.find(({ key }) => key === job.key))
  }

  /** Gives the move's family if it was a usual one that changed data. */
  private async makeMove(walk: RecordedWalk, move: Move): Promise<string | undefined> {
    const [segments, before, done] = [walk.way, walk.view, walk.segments.length]
    debug('%s %s: %s', walk.visit.id, walk.visit.device, move.key)
    const followUp = await move.make()
    if (followUp) this.frontier.offer(followUp, walk.visit.device, segments)
    if (move.rank === ranks.usual) this.usualFamilies.add(move.family)
    if (move.rank <= ranks.usual && this.frontier.isFirst(`linger ${move.family}`)) {
      await walk.linger()
      await this.offerMoves(walk)
    }
    const isChanged =
      walk.segments.slice(done).some(({ wrote }) => wrote) ||
      walk.view.storage.writes !== before.storage.writes ||
      /\b(add to|buy)\b/i.test(move.family)
    return isChanged && move.rank === ranks.usual ? move.family : undefined
  }
}

/** Gives whole numbers below a bound: the same ones for the same seed and stream. */
function createRandom(seed: number, stream: number): (bound: number) => number {
  let drawn = 0
  return (bound) => Number.parseInt(hashOf([seed, stream, drawn++]).slice(0, 8), 16) % bound
}
