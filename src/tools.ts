// The tools' part of the library. Each loads on its first call, so that a program which only runs chains pays for none.

import type { CheckoutAuditOptions } from './audit/index.js'
import type { RecordOptions } from './baseline/index.js'
import type { Design, HarborOptions } from './bench/index.js'
import type { ProgressOptions } from './engine/index.js'
import type { mine as mineChains } from './mine/index.js'
import type { replay as playReplay, QaOptions } from './qa/index.js'

export async function record(name: string, command: string[], options: RecordOptions = {}) {
  return (await import('./baseline/index.js')).record(name, command, options)
}

export const mine: typeof mineChains = async (...args) => (await import('./mine/index.js')).mine(...args)

export async function bench(design: Design, options: ProgressOptions = {}) {
  return (await import('./bench/index.js')).runBenchmark(design, options)
}

/** A benchmark's folder, as one row a step and the figures that follow from them. */
export async function measure(folder: string) {
  const { readStudy, analyse } = await import('./measures/index.js')
  const study = readStudy(folder)
  return { rows: study.rows, results: analyse(study) }
}

export async function exportHarbor(paths: string[], options: HarborOptions) {
  return (await import('./bench/index.js')).exportHarbor(paths, options)
}

/** `folder` is a run's, a benchmark's, or one of its attempts'. */
export async function exportAtif(folder: string, options: { out: string }) {
  return (await import('./report/index.js')).exportAtif(folder, options.out)
}

export async function qa(url: string, options: QaOptions) {
  return (await (await import('./qa/index.js')).qa(url, options)).result
}

export const replay: typeof playReplay = async (...args) => (await import('./qa/index.js')).replay(...args)

export async function audit(options: CheckoutAuditOptions) {
  return (await import('./audit/index.js')).auditTests(options)
}
