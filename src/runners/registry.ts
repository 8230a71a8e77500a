import type { Runner } from './runner.js'

/** In order of priority: where several runners of one language are detected, the first is used. */
export const runners: Runner[] = [
  //
]
