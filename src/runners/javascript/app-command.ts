import { parsePackageJson, stringEntries } from '../files/package-json.js'
import type { ProjectFiles } from '../runner.js'

/** Development servers, and what makes each listen on the given port. */
const devServers: [RegExp, string][] = [
  [/^vite(?! (build|preview))( |$)/, '--host 127.0.0.1 --port $PORT --strictPort'],
  [/^(astro dev|nuxt dev|nuxi dev|ng serve)( |$)/, '--host 127.0.0.1 --port $PORT'],
  [/^next dev( |$)/, '--hostname 127.0.0.1 --port $PORT'],
]
/** Their apps read `PORT` by custom. */
const frameworks = ['express', 'fastify', 'koa', 'hono', '@nestjs/core', '@hapi/hapi', 'react-scripts']

/** The command that serves a Node project's web app on `$PORT`. A `start` script of any other project may do anything. */
export async function guessAppCommand(project: ProjectFiles): Promise<string | undefined> {
  const manifest = parsePackageJson(await project.read('package.json'))
  const scripts = stringEntries(manifest?.scripts)
  for (const name of ['dev', 'start']) {
    const last = scripts.get(name)?.split('&&').at(-1)?.trim() ?? ''
    const flags = devServers.find(([pattern]) => pattern.test(last))?.[1]
    if (flags) return `npm run ${name} -- ${flags}`
  }
  const dependencies = stringEntries(manifest?.dependencies)
  const script = ['start', 'dev'].find((name) => scripts.has(name))
  return script && frameworks.some((name) => dependencies.has(name)) ? `npm run ${script}` : undefined
}
