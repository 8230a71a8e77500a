import { rmSync } from 'node:fs'
import { resolve } from 'node:path'
import { CannotRunError, isWithin } from '../../support/index.js'
import type { Origin, Start } from '../journal/start.js'
import type { IsLeftOut } from '../workspace/start.js'
import { blobOf, changedPaths, type FileEntry, type Files, isLink, modeOf, takeFrom } from './files.js'
import { askGit, git, joinNul, quotePath, splitNul, tryGit } from './git.js'
import { resolveCommit } from './repository.js'
import { listTree, type Store, type TreeId } from './store.js'

export interface CommitRequest {
  parent: string | undefined
  /** The tree that `parent` stands for. Sealed files are in neither tree, so the commit has them as its parent does. */
  from: TreeId
  to: TreeId
  message: string
  /** Fixed, so that making the commit again gives the same one. */
  date: string
}

interface CommitCopy {
  /** A tree of the user's repository. */
  tree: string
  parent: string | undefined
  reword?(message: string): string
}

const originMessage = 'Uncommitted edits from before the tieoff run'

/** A file for the user's repository. With `content`, its blob is yet to be written there. */
interface ConvertedFile {
  entry: FileEntry
  content?: Buffer
}

// Git's other conversions only touch line ends with a carriage return.
const rewritingAttributes = ['filter', 'ident', 'working-tree-encoding']
const mostBytesHeld = 50_000_000

/** A path with no file is removed. */
type Edits = Map<string, ConvertedFile | undefined>

/** Writes commits and refs into the user's repository, and touches nothing else there. */
export class Commits {
  /** Whether an attribute has git rewrite the file, for each path that has been asked about. */
  readonly #isRewritten = new Map<string, boolean>()
  #fileMode: Promise<string | undefined> | undefined
  #identity: Promise<string[]> | undefined

  constructor(
    private readonly root: string,
    readonly store: Store,
  ) {}

  /** Commits what the start tree has and HEAD has not. */
  async commitOrigin(start: Start, isLeftOut: IsLeftOut): Promise<Origin> {
    const files = await this.store.files(start.tree)
    const status = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignore-submodules=all']
    const listed = splitNul(await git(status, { cwd: this.root })).map((record) => record.slice(3))
    const committed = await this.#listFiles(start.head)
    const candidates = new Set(
      listed.flatMap((path) => (path.endsWith('/') ? [...files.keys()].filter((file) => isWithin(file, path)) : path)),
    )
    const paths = [...candidates].filter((path) => !isLeftOut(path) && !start.submodules.includes(path))
    const edits = await this.#prepareEdits(files, files, paths, start.head)
    for (const [path, file] of edits) if (file?.entry === committed.get(path)) edits.delete(path)
    if (edits.size === 0) return { commit: start.head, edits: [] }
    const commit = await this.#commit(start.head, edits, originMessage, new Date().toISOString())
    return { commit, edits: [...edits.keys()] }
  }

  /** Commits the same uncommitted edits once more. */
  async remakeOrigin(start: Start, origin: Origin, date: string): Promise<string> {
    const files = await this.store.files(start.tree)
    const edits = await this.#prepareEdits(files, files, origin.edits, start.head)
    return this.#commit(start.head, edits, originMessage, date)
  }

  async has(commit: string): Promise<boolean> {
    return (await resolveCommit(this.root, commit)) !== undefined
  }

  async commit({ parent, from, to, message, date }: CommitRequest): Promise<string> {
    const [before, after] = await Promise.all([this.store.files(from), this.store.files(to)])
    const edits = await this.#prepareEdits(before, after, changedPaths(before, after), parent)
    return this.#commit(parent, edits, message, date)
  }

  /** Whether the user has git sign their commits. */
  async areSigned(): Promise<boolean> {
    return (await askGit(['config', '--type=bool', 'commit.gpgSign'], { cwd: this.root })) === 'true'
  }

  /** A commit with the author, date and message of `commit`, on another parent. It is signed if the user's own are. */
  async copyCommit(commit: string, { tree, parent, reword = (message) => message }: CommitCopy): Promise<string> {
    const original = await git(['cat-file', 'commit', commit], { cwd: this.root })
    const [, author = '', date = ''] = /^author (.*>) (.*)/m.exec(original) ?? []
    const [, committer = ''] = await this.#readIdentities()
    const env = { ...identityEnv('AUTHOR', author), ...identityEnv('COMMITTER', committer), GIT_AUTHOR_DATE: date }
    const input = `${reword(original.slice(original.indexOf('\n\n') + 2))}\n`
    const signing = (await this.areSigned()) ? ['--gpg-sign'] : []
    const args = ['-c', 'i18n.commitEncoding=UTF-8', 'commit-tree', ...signing, ...(parent ? ['-p', parent] : []), tree]
    const { code, stdout, stderr } = await tryGit(args, { cwd: this.root, env, input })
    if (code === 0) return stdout.toString().trim()
    const advice = signing.length > 0 ? 'Unlock your signing key in its agent' : 'Mend that'
    throw new CannotRunError(
      `git could not write a commit, so nothing was changed: ${stderr.trim()}\n${advice}, and try again.`,
    )
  }

  /** Moves a branch from `tip`, or makes it if there is none. False if someone else has moved or made it meanwhile. */
  async moveBranch(name: string, commit: string, tip = ''): Promise<boolean> {
    try {
      await git(['update-ref', `refs/heads/${name}`, commit, tip], { cwd: this.root })
      return true
    } catch (error) {
      if (((await this.readBranch(name))?.tip ?? '') === tip) throw error
      return false
    }
  }

  async deleteBranch(name: string, tip: string): Promise<void> {
    await git(['update-ref', '-d', `refs/heads/${name}`, tip], { cwd: this.root })
  }

  async setRef(ref: string, commit: string): Promise<void> {
    await git(['update-ref', ref, commit], { cwd: this.root })
  }

  /** Undefined for a branch that does not exist. */
  async readBranch(name: string): Promise<{ tip: string; isCheckedOut: boolean } | undefined> {
    const format = '--format=%(refname) %(objectname) %(if)%(worktreepath)%(then)out%(end)'
    const listing = await git(['for-each-ref', format, `refs/heads/${name}`], { cwd: this.root })
    const [ref, tip, out] = listing.split(/[ \n]/)
    return tip && ref === `refs/heads/${name}` ? { tip, isCheckedOut: out === 'out' } : undefined
  }

  /** `tieoff/<name>`, with a number if that is taken. */
  async findFreeBranchName(name: string): Promise<string> {
    const listing = await git(['for-each-ref', '--format=%(refname:strip=2)', 'refs/heads'], { cwd: this.root })
    const taken = listing.toLowerCase().split('\n')
    // A branch named `tieoff` rules out any branch under `tieoff/`.
    const stem = `tieoff${taken.includes('tieoff') ? '-' : '/'}${name}`
    for (let number = 1; ; number++) {
      const branch = number === 1 ? stem : `${stem}-${number}`
      if (!taken.some((other) => isWithin(other, branch))) return branch
    }
  }

  async #listFiles(commit: string | undefined): Promise<Files> {
    return commit ? listTree(commit, { cwd: this.root }) : new Map()
  }

  async #prepareEdits(before: Files, after: Files, paths: string[], parent: string | undefined): Promise<Edits> {
    const files = new Map(takeFrom(new Map(), after, paths))
    this.#fileMode ??= askGit(['config', '--type=bool', 'core.fileMode'], { cwd: this.root })
    // On a disk whose executable bits mean nothing, as under WSL, the committed mode stays unless the work has changed it.
    const committed = await this.#listFiles((await this.#fileMode) === 'false' ? parent : undefined)
    for (const [path, entry] of files) {
      const known = committed.get(path)
      if (known?.startsWith('100') && !isLink(entry) && modeOf(before.get(path) ?? '') === modeOf(entry))
        files.set(path, `${modeOf(known)} ${blobOf(entry)}`)
    }
    const converted = await this.#convert(files)
    return new Map(paths.map((path) => [path, converted.get(path)]))
  }

  /** Converts files as the user's own `git add` would, by their attributes and never by the agent's. */
  async #convert(files: Files): Promise<Map<string, ConvertedFile>> {
    await this.#readAttributes([...files.keys()].filter((path) => !this.#isRewritten.has(path)))
    const converted = new Map<string, ConvertedFile>()
    let held = 0
    for (const [path, entry] of files) {
      const content = await this.store.read(entry)
      // Git is started only for a file that it may change, or that is too much to hold in memory.
      const isPlain = !this.#isRewritten.get(path) && !content.includes('\r') && held + content.length <= mostBytesHeld
      if (isPlain) held += content.length
      converted.set(path, isPlain ? { entry, content } : { entry: await this.#writeBlob(path, entry, content) })
    }
    return converted
  }

  async #readAttributes(paths: string[]): Promise<void> {
    if (paths.length === 0) return
    const args = ['check-attr', '-z', '--stdin', ...rewritingAttributes]
    const listing = await git(args, { cwd: this.root, input: joinNul(paths) })
    for (const [, path = '', value] of listing.matchAll(/([^\0]*)\0[^\0]*\0([^\0]*)\0/g))
      this.#isRewritten.set(path, this.#isRewritten.get(path) || value !== 'unspecified')
  }

  async #writeBlob(path: string, entry: FileEntry, input: Buffer): Promise<FileEntry> {
    const conversion = isLink(entry) ? '--no-filters' : `--path=${path}`
    const args = ['-c', 'core.safecrlf=false', 'hash-object', '-w', '--stdin', conversion]
    return `${modeOf(entry)} ${await git(args, { cwd: this.root, input })}`
  }

  async #commit(parent: string | undefined, edits: Edits, message: string, date: string) {
    const [author, committer] = await this.#readIdentities()
    const when = `${Math.floor(Date.parse(date) / 1000)} +0000`
    const data = (bytes: Buffer) => [`data ${bytes.length}`, bytes]
    const removals = [...edits].flatMap(([path, file]) => (file ? [] : `D ${quotePath(path)}`))
    const changes = [...edits].flatMap(([path, file]) => {
      if (file?.content) return [`M ${modeOf(file.entry)} inline ${quotePath(path)}`, ...data(file.content)]
      return file ? `M ${file.entry} ${quotePath(path)}` : []
    })
    // One process instead of four. The ref is reset at the end, so it is never written.
    const ref = 'refs/tieoff/unwritten'
    const lines = [
      ...[`commit ${ref}`, 'mark :1', `author ${author} ${when}`, `committer ${committer} ${when}`],
      ...data(Buffer.from(`${message.replaceAll('\0', '')}\n`)),
      ...[...(parent ? [`from ${parent}`] : []), ...removals, ...changes, 'get-mark :1', `reset ${ref}`, 'done'],
    ]
    const input = Buffer.concat(lines.flatMap((line) => [Buffer.from(line), Buffer.from('\n')]))
    const args = ['-c', 'core.protectNTFS=false', 'fast-import', '--quiet', '--done']
    const { code, stdout, stderr } = await tryGit(args, { cwd: this.root, input })
    if (code === 0) return stdout.toString().trim()
    const [said = '', report] = /^.*crash report to (.*fast_import_crash_\d+)$/m.exec(stderr) ?? []
    if (report) rmSync(resolve(this.root, report), { force: true })
    throw new CannotRunError(
      `git could not write a commit in ${this.root}: ${stderr.replace(said, '').trim()}\nMend that, then run \`tieoff resume\`.`,
    )
  }

  /** The user's name and address as author and as committer, or tieoff's where they have none. */
  #readIdentities(): Promise<string[]> {
    const ask = (name: string) => askGit(['var', name], { cwd: this.root })
    this.#identity ??= Promise.all(['GIT_AUTHOR_IDENT', 'GIT_COMMITTER_IDENT'].map(ask)).then((names) =>
      names.map((name) => (names.every(Boolean) && name?.replace(/>[^>]*$/, '>')) || 'tieoff <tieoff@localhost>'),
    )
    return this.#identity
  }
}

function identityEnv(role: 'AUTHOR' | 'COMMITTER', identity: string): Record<string, string> {
  const [name = '', email = ''] = identity.split(/[<>]/)
  return { [`GIT_${role}_NAME`]: name.trim(), [`GIT_${role}_EMAIL`]: email }
}
