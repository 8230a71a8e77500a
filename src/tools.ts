// The tools' part of the library. Each loads on its first call, so that a program which only runs chains pays for none.
import type { CheckoutAuditOptions } from './audit/checkout.js'
import type { RecordOptions } from './baseline/record/record.js'
import type { Design } from './bench/config/design.js'
import type { HarborOptions } from './bench/harbor/export/export.js'
import type { BenchWatcher } from './bench/progress.js'
import type * as miner from './mine/mine.js'
import type * as browser from './qa/qa.js'

export async function record(name: string, command: string[], options: RecordOptions = {}) {
  return (await import('./baseline/record/record.js')).record(name, command, options)
}

export const mine: typeof miner.mine = async (...args) => (await import('./mine/mine.js')).mine(...args)

export async function bench(design: Design, watcher: BenchWatcher = {}) {
  return (await import('./bench/run.js')).runBenchmark(design, watcher)
}

/** A benchmark's folder, as one row a step and the figures that follow from them. */
export async function measure(folder: string) {
  const [{ readStudy }, { analyse }] = await Promise.all([
    import('./measures/study.js'),
    import('./measures/analysis/analyse.js'),
  ])
  const study = readStudy(folder)
  return { rows: study.rows, results: analyse(study) }
}

export async function exportHarbor(paths: string[], options: HarborOptions) {
  return (await import('./bench/harbor/export/export.js')).exportHarbor(paths, options)
}

/** `folder` is a run's, a benchmark's, or one of its attempts'. */
export async function exportAtif(folder: string, options: { out: string }) {
  return (await import('./report/atif/export.js')).exportAtif(folder, options.out)
}

export async function qa(url: string, options: browser.QaOptions) {
  return (await (await import('./qa/qa.js')).qa(url, options)).result
}

export const replay: typeof browser.replay = async (...args) => (await import('./qa/qa.js')).replay(...args)

export async function audit(options: CheckoutAuditOptions) {
  return (await import('./audit/checkout.js')).auditTests(options)
}
