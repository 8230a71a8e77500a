import type { ActionStates } from '../../report/index.js'
import type { SecretMask } from '../../store/index.js'

/** What an app, its build or a job printed does not come through the journal, so nothing has masked it yet. */
export function maskStates({ resume, take, apps, questions }: ActionStates, mask: SecretMask): ActionStates {
  const masked = <State extends { kind: string; message?: string; progress?: string }>(state: State): State => ({
    ...state,
    ...(state.message && { message: mask(state.message) }),
    ...(state.progress && { progress: mask(state.progress) }),
  })
  return {
    resume: resume && masked(resume),
    take: take && { ...take, job: take.job && masked(take.job) },
    apps: new Map([...apps].map(([step, app]) => [step, masked(app)])),
    questions,
  }
}
