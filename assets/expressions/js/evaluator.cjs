// Evaluates expressions for tieoff: `evaluator.cjs JOB`, where JOB is a JSON file. Each runs in a thread of its own, with
// its own modules and globals. After each, a line with the job's mark and the exit code goes to both output streams.
const { readFileSync } = require('node:fs')
const { join } = require('node:path')
const { Worker } = require('node:worker_threads')
const { writeNow } = require('./write-now.cjs')

/** @typedef {{ module?: string, source: string }} Expression */

/** @type {{ mark: string, limitMs: number, expressions: Expression[] }} */
const { mark, limitMs, expressions } = JSON.parse(readFileSync(process.argv[2] ?? '', 'utf8'))

/**
 * @param {Expression} expression
 * @returns {Promise<number | 'hangs'>}
 */
function evaluate(expression) {
  const options = { workerData: { ...expression, mark }, stdout: true, stderr: true }
  const worker = new Worker(join(__dirname, 'worker.cjs'), options)
  return new Promise((resolve) => {
    const timer = setTimeout(() => resolve('hangs'), limitMs)
    worker.on('error', (error) => writeNow(2, `${error}\n`))
    worker.on('exit', (code) => {
      clearTimeout(timer)
      resolve(code & 255)
    })
  })
}

async function main() {
  for (const expression of expressions) {
    const ending = await evaluate(expression)
    for (const stream of [2, 1]) writeNow(stream, `${mark} ${ending}\n`)
    // A thread that waits in a system call cannot be ended. tieoff starts another process for the rest.
    if (ending === 'hangs') process.kill(process.pid, 'SIGKILL')
  }
}

main()
