// Times the analysis of a benchmark's folder, from its journals to its results and exports.
// Usage: node benchmarks/analyse-study.mjs DIR
import { analyse } from '../dist/measures/analysis/analyse.js'
import { exportRows } from '../dist/measures/rows/export.js'
import { readStudy } from '../dist/measures/study.js'

const [folder] = process.argv.slice(2)
const lap = (what) => console.log(`${(performance.now() / 1000).toFixed(1)} s  ${what}`)

const study = readStudy(folder)
lap(`read ${study.rows.length} steps`)
const { groups, comparisons } = analyse(study)
lap(`analysed ${groups.length} groups and ${comparisons.length} comparisons`)
exportRows(folder, study.rows)
lap('exported')
const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage()
console.log(`${((userCPUTime + systemCPUTime) / 1e6).toFixed(1)} s of CPU, ${Math.round(maxRSS / 1024)} MB at most`)
