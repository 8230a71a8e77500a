// Runs one expression, and prints its value or its error.
const { isNativeError } = require('node:util').types
const { workerData } = require('node:worker_threads')
const { compileExpression, expressionFile } = require('./compile.cjs')
const { openProject } = require('./project.cjs')
const { show } = require('./show.cjs')
const { writeNow } = require('./write-now.cjs')

/** @type {{ module?: string, source: string, mark: string }} */
const { module: moduleName, source, mark } = workerData
// The project's code may put another in its place.
const exit = process.exit.bind(process)

/**
 * @param {NodeJS.WriteStream} stream
 * @param {number} descriptor
 */
function writeDirectly(stream, descriptor) {
  stream._writev = (chunks, done) => {
    for (const { chunk, encoding } of chunks) writeNow(descriptor, Buffer.from(chunk, encoding))
    done()
  }
}

/** @param {unknown} error */
async function describeError(error) {
  if (!isNativeError(error) && !(error instanceof Error)) return `Uncaught: ${await show(error)}`
  const absent = /^(\S+) is not defined$/.exec(error.message)?.[1]
  const isInExpression = error.stack?.split('\n')[1]?.includes(expressionFile)
  if (moduleName && absent && isInExpression)
    return `ReferenceError: ${moduleName} does not provide an export named '${absent}'`
  const type = error.name === 'Error' ? error.constructor.name || 'Error' : error.name
  const message = String(error.message).replace(/\nRequire stack:.*/s, '')
  return message ? `${type}: ${message}` : type
}

/** @param {unknown} error */
async function fail(error) {
  writeNow(2, `${await describeError(error)}\n`)
  exit(1)
}

async function main() {
  const { scope, transform } = await openProject(moduleName, source)
  const { run, hasValue } = compileExpression(source, transform)
  const value = await run(scope)
  if (hasValue) writeNow(1, `${mark} value\n${await show(value)}\n`)
  // A timer or a server that the module has left open is not waited for.
  exit(0)
}

writeDirectly(process.stdout, 1)
writeDirectly(process.stderr, 2)
process.on('uncaughtException', fail)
process.once('beforeExit', () => fail(new Error('The promise never settles.')))
main().catch(fail)
