import { execa } from 'execa'
import { expect, test } from 'vitest'
import { makeFolder } from '../../support/files.js'
import { needs } from '../../support/needs.js'
import { processesWith } from '../../support/processes.js'
import { cli, makeRepo, plan, statuses } from '../../support/repo.js'

// As a container's runtime does. Mounts made outside a user namespace cannot be undone from inside it.
// Any other whole /proc, such as a chroot's, would let bubblewrap mount its own.
const masks = `findmnt -rnt proc -o TARGET | grep -v '^/proc' | xargs -r umount -l
mount --bind /dev/null /proc/keys; mount --bind /proc/sys /proc/sys; mount -o remount,bind,ro /proc/sys; exec "$@"`

function startMasked(repo, args, env = {}) {
  const argv = ['--mount', 'sh', '-c', masks, 'sh', process.execPath, cli, ...args]
  return execa('unshare', argv, { cwd: repo.root, env: { ...repo.env, ...env }, extendEnv: false, reject: false })
}

test('with /proc masked, a run with a service is sealed, and no process leads out of the sandbox', async (context) => {
  needs(context, 'bubblewrap', 'root')
  const server =
    "require('http').createServer((_, r) => r.end(require('fs').readFileSync('a'))).listen(process.env.PORT)"
  const check = '`curl -s $APP_URL` → `marmalade`'
  const files = { a: 'old', 'server.cjs': server }
  const chain = plan([['Change a', '-', 'No', check]], 'services:\n  app: node server.cjs')
  const repo = makeRepo({ ...files, 'CHAIN.md': chain }, { TIEOFF_NO_SANDBOX: '0', GH_TOKEN: 'dummy-withheld-token' })
  const stray = `sleep 600.${process.pid}`
  // Only this test's own processes are looked into.
  const agent = repo.agent({
    1: `for p in $(grep -ls '${repo.top}' /proc/[0-9]*/cmdline | cut -d/ -f3); do
          cat /proc/$p/cmdline /proc/$p/environ /proc/$p/cwd/CHAIN.md /proc/$p/root${repo.root}/CHAIN.md
          ls -R /proc/$p/root${repo.state}/projects/*/runs; ls -l /proc/$p/fd
        done > $LOG/seen 2>/dev/null
        setsid ${stray} >/dev/null 2>&1 &
        printf 'marma%s' lade > a`,
  })
  const summary = JSON.parse((await startMasked(repo, ['run', '--json', '--agent-cmd', agent])).stdout)
  expect([summary.isolation, statuses(summary)]).toEqual(['enforced', ['verified']])
  expect(repo.logged('seen')).toContain('--agent-cmd')
  expect(repo.logged('seen')).not.toMatch(/marmalade|dummy-withheld-token|journal\.jsonl/)
  expect(processesWith(stray)).toEqual([])

  // A browser's arguments would show the agent a way into the review page.
  const browser = `${makeFolder({ browser: `#!/bin/sh\necho "$1" > ${repo.top}/log/opened\n` })}/browser`
  const review = startMasked(repo, ['review'], { BROWSER: browser })
  const printed = await new Promise((resolve) => review.stdout.once('data', resolve))
  expect((await fetch(/http:\S+/.exec(String(printed))[0])).status).toBe(200)
  review.kill()
  await review
  expect(repo.logged('opened')).toBe('')
})

test('the probe finds a sandbox from which tieoff’s own process can be read', async () => {
  // This bubblewrap can mount no /proc, and otherwise confines nothing.
  const bwrap = `#!/bin/sh
case "$*" in *--proc*) echo "bwrap: Can't mount proc on /newroot/proc: Operation not permitted" >&2; exit 1;; esac
echo "$*" | grep -o '/proc/[0-9]*/[a-z]*' | cut -d/ -f4 > "$(dirname "$0")/tried"; echo read`
  const bin = makeFolder({ bwrap })
  const repo = makeRepo({ a: '' }, { PATH: `${bin}:/usr/bin:/bin` })
  expect(await repo.tieoff('doctor')).toMatchObject({ isolation: 'tamper-evident', fix: expect.any(Array) })
  expect((await execa('cat', [`${bin}/tried`])).stdout.split('\n')).toEqual(['environ', 'root', 'cwd', 'fd'])
})
