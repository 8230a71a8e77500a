import { execa } from 'execa'
import { serve } from '../../benchmarks/qa/serve.mjs'
import { makeFolder } from './files.js'
import { cli } from './repo.js'

/** Points every provider at the scripted server. */
export function modelVariables({ url }) {
  const addresses = ['ANTHROPIC', 'OPENAI', 'GOOGLE_GEMINI', 'XAI', 'MISTRAL', 'OPENAI_COMPATIBLE']
  return {
    ...Object.fromEntries(addresses.map((name) => [`${name}_BASE_URL`, url])),
    ANTHROPIC_API_KEY: 'key-of-anthropic',
    OPENAI_API_KEY: 'key-of-openai',
    GOOGLE_GENERATIVE_AI_API_KEY: 'key-of-google',
    XAI_API_KEY: 'key-of-xai',
    MISTRAL_API_KEY: 'key-of-mistral',
    OPENAI_COMPATIBLE_API_KEY: 'key-of-compatible',
  }
}

/** Serves an app until the test ends. `requests` gains each one's route. */
export async function serveApp(context, answer) {
  const requests = []
  const server = await serve({ create: () => (request) => requests.push(request.route) && answer(request) })
  context.onTestFinished(server.close)
  return { ...server, requests }
}

/** Runs a command that needs no repository, with `--json`. */
export async function tieoff(args, variables = {}, cwd = undefined) {
  const home = makeFolder()
  const env = { PATH: process.env.PATH, HOME: home, TIEOFF_HOME: home, ...variables }
  const options = { cwd: cwd ?? home, env, extendEnv: false, reject: false }
  const { stdout, stderr, exitCode } = await execa(
    process.execPath,
    [cli, args[0], '--json', ...args.slice(1)],
    options,
  )
  return { ...JSON.parse(stdout), stderr, exitCode }
}

/**
 * A turn for the scripted server that plays planner, testers and reviewer. `plans` maps each criterion to its tester's
 * calls, where `on` is text in the snapshot's line for an element, and becomes its ref.
 */
export function scriptedTesters(plans, { unsound = [], implied = [] } = {}) {
  const play = ({ text }) => {
    if (text.includes('"set_criteria"')) {
      const criteria = Object.keys(plans).map((one) => ({ text: one, implied: implied.includes(one) }))
      return { tool: 'set_criteria', input: { criteria } }
    }
    const criterion = Object.keys(plans).find((one) => text.includes(`riterion: ${one}`))
    if (text.includes('"name":"review"'))
      return { tool: 'review', input: { sound: !unsound.includes(criterion), reason: 'Nobody asked for that.' } }
    const turn = plans[criterion][30 - Number(/with (\d+) calls left/.exec(text)[1])]
    const page = text.slice(text.lastIndexOf('<<DATA'))
    const { tool = 'act', on, ...input } = typeof turn === 'function' ? turn(page) : turn
    const line =
      on &&
      page
        .replaceAll('\\"', '"')
        .split('\\n')
        .find((one) => one.includes(on))
    return { tool, input: { ...input, ref: line && /ref=(\w+)/.exec(line)[1] } }
  }
  return Object.assign(play, { repeat: true })
}
