// Shared by the reporters. tieoff copies this folder, adds job.json, and reads report.jsonl afterwards.
/** @import { Job, ReporterEvent } from '../../types/reporters.js' */
const { openSync, readFileSync, writeSync } = require('node:fs')
const { join } = require('node:path')

// Taken now, since tests may replace them.
const { stringify } = JSON
const report = openSync(join(__dirname, 'report.jsonl'), 'a')

/** @type {Job} */
exports.job = JSON.parse(readFileSync(join(__dirname, 'job.json'), 'utf8'))

/**
 * Writes at once, so that a process that exits early loses nothing that it has reported.
 * @param {ReporterEvent} event
 */
exports.record = (event) => {
  writeSync(report, `${stringify(event)}\n`)
}
