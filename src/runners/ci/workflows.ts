import { z } from 'zod'
import { isTable, valueAt } from '../files/toml.js'
import { optionalText, parseYaml, variablesSchema } from '../files/yaml.js'

/** A job as its file gives it. */
export interface WrittenJob {
  /** The containers that run beside it, and the actions that it uses. */
  images: string[]
  steps: { script: string; dir: string; env: Record<string, string>; isConditional: boolean }[]
}

const defaults = z
  .object({ run: z.object({ 'working-directory': optionalText }) })
  .optional()
  .catch(undefined)
const githubStep = z.object({
  run: optionalText,
  uses: optionalText,
  if: optionalText,
  'continue-on-error': optionalText,
  'working-directory': optionalText,
  env: variablesSchema,
})
const image = z.union([z.string(), z.object({ image: z.string() }).transform((service) => service.image)]).catch('')
const githubJob = z.object({
  'runs-on': optionalText,
  if: optionalText,
  'continue-on-error': optionalText,
  defaults,
  env: variablesSchema,
  services: z.record(z.string(), image).catch({}),
  steps: z.array(githubStep).catch([]),
})
const githubWorkflow = z.object({
  on: z.unknown().optional(),
  defaults,
  env: variablesSchema,
  jobs: z.record(z.string(), githubJob.optional().catch(undefined)),
})

/** The jobs of a GitHub workflow that check ordinary changes. Releases and nightly jobs say little about those. */
export function readGithubJobs(text: string | undefined): WrittenJob[] {
  const workflow = githubWorkflow.safeParse(parseYaml(text)).data
  if (!workflow || !checksChanges(workflow.on)) return []
  return Object.values(workflow.jobs).flatMap((job) => {
    if (!job || job.if === 'false' || /^(windows|macos)/.test(job['runs-on'] ?? '')) return []
    const folder = (job.defaults ?? workflow.defaults)?.run['working-directory'] ?? ''
    // An image may be an expression, and then the service's own name tells what it is.
    const services = Object.entries(job.services).map(([name, image]) => (image.startsWith('$') ? name : image))
    const steps = job.steps.map((step) => ({
      script: step.run ?? '',
      dir: (step['working-directory'] ?? folder).replace(/^\$\{\{\s*github\.workspace\s*\}\}/, '.'),
      env: { ...workflow.env, ...job.env, ...step.env },
      isConditional: step.if !== undefined || [step, job].some((each) => each['continue-on-error'] === 'true'),
    }))
    return { images: [...services, ...job.steps.flatMap(({ uses }) => uses ?? [])], steps }
  })
}

function checksChanges(on: unknown): boolean {
  const events = isTable(on) ? Object.keys(on) : [on ?? 'push'].flat()
  const isForTags = valueAt(on, ['push', 'tags']) !== undefined && valueAt(on, ['push', 'branches']) === undefined
  return events.some((event) =>
    event === 'push' ? !isForTags : /^(pull_request|merge_group|workflow_call)$/.test(`${event}`),
  )
}

const lines = z
  .union([z.string(), z.array(z.unknown())])
  .transform((script) => [script].flat(10).filter((line) => typeof line === 'string'))
  .catch([])
const gitlabJob = z.object({
  before_script: lines,
  script: lines,
  variables: variablesSchema,
  when: optionalText,
  allow_failure: optionalText,
  services: z.array(z.union([z.object({ name: z.string() }).transform(({ name }) => name), image])).catch([]),
})

/** The jobs of a .gitlab-ci.yml, without those of the files that it includes. */
export function readGitlabJobs(text: string | undefined): WrittenJob[] {
  const file = parseYaml(text)
  if (!isTable(file)) return []
  const inherit = (job: unknown, depth: number): object[] => {
    if (!isTable(job) || depth > 10) return []
    return [...[job.extends ?? []].flat().flatMap((name) => inherit(file[String(name)], depth + 1)), job]
  }
  return Object.entries(file).flatMap(([name, own]) => {
    const layers = [file, ...inherit(file.default, 0), ...inherit(own, 0)]
    const job = gitlabJob.parse(Object.assign({}, ...layers))
    if (name.startsWith('.') || job.script.length === 0 || job.when === 'manual') return []
    const env = Object.assign({}, ...layers.map((layer) => gitlabJob.parse(layer).variables))
    const script = [...job.before_script, ...job.script].join('\n')
    return { images: job.services, steps: [{ script, dir: '', env, isConditional: job.allow_failure === 'true' }] }
  })
}
