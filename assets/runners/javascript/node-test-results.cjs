// Turns what one test file's process sent into results.
const { job, record } = require('./record.cjs')

exports.recordFile = (file, log, exit) => {
  const events = log.split('\n').flatMap(parse)
  const { tests, problems } = resultsOf(file, events)
  const hasFailed = ({ outcome, titles }) => outcome === 'failed' && titles.at(-1) !== job.canary
  const ending = faultInEnding(events, exit, tests.some(hasFailed) || problems.length > 0)
  for (const test of tests) record({ type: 'test', file, ...test })
  for (const message of problems) record({ type: 'problem', file, message })
  if (ending) record({ type: 'problem', file, ...ending })
}

function parse(line) {
  try {
    return [JSON.parse(line) ?? {}]
  } catch {
    return []
  }
}

function resultsOf(file, events) {
  const tests = []
  const problems = []
  const open = []
  for (const event of events) {
    const { type, name, nesting, failure, message, excuse } = event
    if (type === 'open') open.splice(nesting, open.length, { name, first: tests.length })
    // Its place in the file would make the message differ from one version of the tests to the next.
    if (type === 'late') problems.push(message.replace(/ at \S+:\d+:\d+/, ''))
    if (type !== 'close') continue
    // A failing hook at the top of the file is reported under the file's name.
    const isRoot = nesting === 0 && failure === 'hookFailed' && (name === file || name === '<root>')
    const inside = tests.slice(isRoot ? 0 : (open[nesting]?.first ?? tests.length))
    const titles = [...open.slice(0, nesting).map((parent) => parent.name), name]
    if (excuse !== undefined && (event.isTodo || !failure)) {
      for (const test of inside) test.outcome = 'skipped'
      if (!event.isSuite || inside.length === 0) tests.push({ titles, outcome: 'skipped', message: excuse })
      continue
    }
    const failedByItself = failure && failure !== 'subtestsFailed'
    const victims = inside.filter(
      (test) => (test.outcome === 'passed' && failure === 'hookFailed') || test.failure === 'cancelledByParent',
    )
    if (failedByItself) for (const test of victims) Object.assign(test, { outcome: 'failed', message })
    if (!event.isSuite && !isRoot) tests.push({ titles, outcome: failure ? 'failed' : 'passed', message, failure })
    else if (failedByItself && (failure !== 'hookFailed' || victims.length === 0) && failure !== 'cancelledByParent') {
      problems.push(isRoot ? message : `${titles.join(' > ')}: ${message}`)
    }
  }
  return { tests, problems }
}

function faultInEnding(events, { code, signal, stderr }, isExplained) {
  const last = (type) => events.findLast((event) => event.type === type)
  const forcedOut = job.options.includes('--test-force-exit') && last('reported')
  const wroteAll = last('reported') || !last('open')
  const finished = forcedOut || (last('idle') && last('loaded') && wroteAll)
  const exited = code || last('exit')?.code
  const status = exited === 1 && last('idle') && last('canary') ? last('canary').code : exited
  if (signal) return { message: `The test process was killed by ${signal} before this file finished.`, stderr }
  if (!finished && last('uncaught') && (last('idle') || status))
    return { message: withPlace(last('uncaught').message, stderr) }
  if (!finished && last('idle'))
    return { message: 'This file never finished loading: it waits for something that never happens.' }
  if (!finished) {
    const message = `The test process exited with ${code} before this file finished. Did the code call process.exit()?`
    return { message, stderr: code ? stderr : '' }
  }
  if (status && !isExplained)
    return { message: `The test process exited with ${status}, though no test failed.`, stderr }
  return undefined
}

/** For an ES module, only Node's own last words say which file has the syntax error. */
function withPlace(message, stderr) {
  const place = [...stderr.matchAll(/^(?:file:\/\/)?(\/.*):\d+$/gm)].at(-1)?.[1]
  return place && /^SyntaxError: (?!The requested module)/.test(message) && !message.includes('\nin ')
    ? `${message}\nin ${place}`
    : message
}
