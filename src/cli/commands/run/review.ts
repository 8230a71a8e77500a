import { rmSync } from 'node:fs'
import { basename, join } from 'node:path'
import { findReviewTarget, serveReview } from '../../../review/index.js'
import { isProcMasked } from '../../../sandbox/index.js'
import { stateFolder } from '../../../store/index.js'
import { type OutputOptions, printResult } from '../../terminal/output.js'
import { openInBrowser, writeRedirect } from '../../terminal/report-file.js'

export async function review(id: string | undefined, options: OutputOptions & { open: boolean }): Promise<void> {
  const target = await findReviewTarget(process.cwd(), id)
  const server = await serveReview(target)
  const stopped = new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, resolve)
  })
  const run = target.folder ? basename(target.folder) : null
  printResult(options, { url: server.url, run }, () =>
    [
      `Review ${run ? `run ${run}` : 'the open questions'} at ${server.url}`,
      'Whoever has this address can decide for you, so keep it to yourself. Ctrl-C closes the page, and a run goes on.',
    ].join('\n'),
  )
  // On macOS a sandboxed agent can list other processes' arguments, but it cannot read the state folder.
  const redirect = process.platform === 'darwin' ? join(stateFolder(), 'reports', `review-${process.pid}.html`) : ''
  // Nor is a link safe among the arguments in a container whose /proc is masked, and its files are not the browser's.
  if (options.open && !isProcMasked()) {
    const link = server.issueOneTimeUrl()
    if (redirect) writeRedirect(redirect, link)
    void openInBrowser(redirect || link)
  }
  await stopped
  if (redirect) rmSync(redirect, { force: true })
  await server.close()
  // A request may still be rendering, and nobody is left to read it.
  process.exit()
}
