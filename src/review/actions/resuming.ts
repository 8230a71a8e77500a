import type { JobState } from '../../report/index.js'
import { openJournal, type Run } from '../../run/index.js'
import { CannotRunError, InputError, isFolder } from '../../support/index.js'
import type { Job } from './job.js'

export async function startResume({ state, isLive }: Run, job: Job): Promise<string> {
  const { root, run } = state.started
  if (isLive) throw new CannotRunError('The run is going already.')
  if (!isFolder(root)) throw new InputError(`This run's repository, ${root}, is gone. Put it back there.`)
  await job.start(root, [run])
  return 'The run is resuming. It goes on if you close this page.'
}

/** Once the run has been launched, its journal tells how it is going. */
export function readResume({ folder }: Run, job: Job): JobState | undefined {
  const reading = job.read()
  if (!reading || reading.kind === 'ended') return undefined
  const launch = openJournal(folder).events.findLast(({ type }) => type === 'launched')
  return launch && Date.parse(launch.at) > reading.atMs ? undefined : reading
}
