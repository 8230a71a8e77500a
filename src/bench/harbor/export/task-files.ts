import { readFileSync } from 'node:fs'
import { join, posix } from 'node:path'
import { stringify } from 'smol-toml'
import { z } from 'zod'
import { pythonSourceRoots } from '../../../environment/index.js'
import { chainFolderParts, isLicence, readPathKind } from '../../../plan/index.js'
import { chooseLimits } from '../../../project/index.js'
import { createIgnoreTest, type Files, foldersOf, gitBytes, isLink, type Store } from '../../../store/index.js'
import { listFolder, readJson, safeName } from '../../../support/index.js'
import type { LoadedChain } from '../../config/chains.js'
import { testParts } from './chain-record.js'
import { dockerfile, prepareScript, solveScript, testScript, virtualenvScript, workdir } from './scripts.js'
import { buildTestsFolder, type TaskFiles } from './tests-folder.js'
import { allCommands, chooseBaseImage, detectToolchains, python } from './toolchains.js'

const provenance = z.object({
  repository: z.object({ url: z.string().optional().catch(undefined) }),
  environment: z.object({ toolchain: z.string().optional() }),
})

const hourInSeconds = 3600
const under = (folder: string, contents: TaskFiles): TaskFiles =>
  contents.map(([path, content]) => [`${folder}/${path}`, content])

/** Every file of the task for a chain. `image` takes the place of the base image that would be chosen. */
export async function buildTaskFiles(loaded: LoadedChain, store: Store, image?: string): Promise<TaskFiles> {
  const { root, plan } = loaded.project
  const { chain } = plan
  const files = await store.files(loaded.start.tree)
  const mined = plan.folder && readJson(join(root, chainFolderParts.provenance), provenance)
  const used = detectToolchains(chain, [...files.keys()])
  const hasPython = used.includes(python)
  const names = Object.fromEntries(chain.steps.map(({ id }) => [id, stepNameOf(id)]))
  const input = `${loaded.start.tree}\n`
  const pack = await gitBytes(['pack-objects', '--revs', '--stdout', '--threads=1', '-q'], store.options({ input }))
  const start: TaskFiles = [
    [testParts.start, pack],
    ['prepare.sh', prepareScript(loaded.start.tree, chain.settings, used)],
  ]
  const base = image ?? chain.settings.image?.name ?? chooseBaseImage(used, mined?.environment.toolchain)
  const steps = chain.steps.flatMap(({ id, request, reference }, index) => {
    // Harbor drops a first line that looks like a canary's mark.
    const lead = /^\s*(#|<!--).*canary/i.test(request) ? '\n' : ''
    const own: TaskFiles = [
      ['instruction.md', `${lead}${request}\n`],
      ['tests/test.sh', testScript(id)],
    ]
    if (index === 0 && hasPython && chain.settings.setup) own.push(['workdir/setup.sh', virtualenvScript])
    const patch = reference && loaded.references && readFileSync(join(root, reference.patch))
    if (patch) own.push(['solution/solve.sh', solveScript], ['solution/reference.patch', patch])
    return under(`steps/${names[id]}`, own)
  })
  const config = taskConfig(loaded, files, { hasPython, source: mined?.repository.url })
  return [
    ['task.toml', stringify(config)],
    ...under('environment', [['Dockerfile', dockerfile(base, used, allCommands(chain), chain.settings)], ...start]),
    ...under('tests', [[testParts.start, pack], ...(await buildTestsFolder(loaded, names, store))]),
    ...steps,
    ...(await readCredits(loaded, files, store)),
  ]
}

/** The id itself, where every system allows a folder of that name. */
function stepNameOf(id: string): string {
  const name = safeName(id)
  return /^(con|prn|aux|nul|com\d|lpt\d)$/.test(name) ? `${name}_` : name
}

function taskConfig(loaded: LoadedChain, files: Files, { hasPython, source }: { hasPython: boolean; source?: string }) {
  const { name, repository, project, start } = loaded
  const { title, settings, steps } = project.plan.chain
  const folders = foldersOf(files.keys())
  const isIgnored = createIgnoreTest(start.ignores)
  const installed = ['.git', 'node_modules', '.venv', ...(isIgnored('target/') ? ['target'] : [])]
  const exclude = installed.filter((each) => !folders.has(each)).map((each) => `./${each}`)
  const roots = hasPython
    ? pythonSourceRoots([...files.keys()]).filter((each) => each === '.' || folders.has(each))
    : []
  // Harbor would fill a variable in from the machine that runs it.
  const literal = Object.entries(settings.env).filter(([, value]) => !value.includes('$'))
  const imports = roots.length > 0 && { PYTHONPATH: roots.map((each) => posix.join(workdir, each)).join(':') }
  const verifier = { timeout_sec: hourInSeconds + Math.ceil((10 * (settings.checkTimeoutMs ?? 0)) / 1000) }
  const agent = { timeout_sec: chooseLimits({}, settings).timeoutMs / 1000 }
  const isMined = steps.some((step) => step.source === 'history')
  const ordered = steps.flatMap(({ id, after }) => (after ? [[stepNameOf(id), after.map(stepNameOf)]] : []))
  return {
    schema_version: '1.4',
    multi_step_reward_strategy: 'mean',
    artifacts: [{ source: workdir, destination: 'workspace', exclude }],
    task: { name: `tieoff/${name}`, description: title },
    metadata: {
      tieoff: {
        repository,
        ...(source && /^https?:\/\/[^@]*$/.test(source) && { url: source }),
        cumulative: true,
        builds_on: Object.fromEntries(steps.map(({ id, buildsOn }) => [stepNameOf(id), buildsOn.map(stepNameOf)])),
        ...(ordered.length > 0 && { after: Object.fromEntries(ordered) }),
        foundations: steps.filter(({ foundation }) => foundation).map(({ id }) => stepNameOf(id)),
      },
    },
    // A mined step's answer can be looked up.
    agent: { ...agent, ...(isMined && { network_mode: 'no-network' }) },
    verifier: {
      ...verifier,
      environment_mode: 'separate',
      // A table of its own, so that none of the agent's variables lead the verifier into the agent's files.
      environment: { workdir: '/', network_mode: settings.setup || settings.network ? 'public' : 'no-network' },
    },
    environment: {
      workdir,
      build_timeout_sec: hourInSeconds,
      network_mode: 'public',
      env: { ...Object.fromEntries(literal), ...imports },
    },
    // A step that gives no time limit for its verifier gets Harbor's default, and not the task's.
    steps: steps.map(({ id }) => ({ name: stepNameOf(id), agent, verifier })),
  }
}

/** The licences that cover the task's code, and where a mined chain came from. */
async function readCredits({ project: { root, plan } }: LoadedChain, files: Files, store: Store): Promise<TaskFiles> {
  const credits = new Map<string, Buffer>()
  for (const [path, entry] of files) if (isLicence(path) && !isLink(entry)) credits.set(path, await store.read(entry))
  const beside = plan.folder ? [...listFolder(root).filter(isLicence), chainFolderParts.provenance] : []
  for (const name of beside.filter((each) => readPathKind(root, each) === 'file'))
    credits.set(name, readFileSync(join(root, name)))
  return [...credits]
}
