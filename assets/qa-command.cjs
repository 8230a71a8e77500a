// The command by which an agent calls QA's tools. It only carries text to tieoff and back.
const { readFileSync } = require('node:fs')
const { request } = require('node:http')

const [tool = '', input = '', ...extra] = process.argv.slice(2)
const wantsHelp = ['', 'help'].includes(tool) || [tool, input].some((word) => word === '--help' || word === '-h')

if (extra.length > 0 && !wantsHelp) {
  console.error("Give the tool's name and one JSON object in quotes. See tieoff-qa --help.")
  process.exit(1)
}

const url = `${process.env.TIEOFF_QA_TOOLS}/command/${wantsHelp ? '' : encodeURIComponent(tool)}`
// With an agent of its own, the request goes through no proxy.
request(url, { method: 'POST', agent: false }, (response) => {
  process.exitCode = response.statusCode === 200 ? 0 : 1
  response.pipe(process.exitCode === 0 ? process.stdout : process.stderr)
})
  .on('error', (error) => {
    console.error(`tieoff does not answer (${error.message}). The test is over, so stop.`)
    process.exitCode = 1
  })
  .end(input === '-' ? readFileSync(0) : input)
