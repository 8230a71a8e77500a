import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { append, jsonIn, makeHistory, swap } from '../support/history.js'
import { needs } from '../support/needs.js'

const source = 'src/shop/__init__.py'
const define = (heading, ...body) => `\n\ndef ${heading}:\n${body.map((line) => `    ${line}\n`).join('')}`
const slugTest = `import json
import pathlib

import pytest
import shop

CASES = json.loads((pathlib.Path(__file__).parent / "slugs.json").read_text())


@pytest.mark.parametrize("case", CASES)
def test_slug(case):
    assert shop.slug(case[0]) == case[1]
`

function history() {
  const repo = makeHistory({
    LICENSE: 'Anyone may use this.\n',
    'CHANGES.md': '# Changes\n',
    'pytest.ini': '[pytest]\n',
    [source]: [
      'OPEN = []\n',
      define('total(prices)', 'return sum(prices)'),
      define('label(cents)', 'return "%d cents" % cents'),
      define('slug(name)', 'return name.lower()'),
      define('sizes(names)', 'return list(set(names))'),
      define('halve(n)', 'while n != 1:', '    n //= 2', 'return n'),
      define('sell(name)', 'OPEN.append(name)'),
    ].join(''),
    'tests/test_shop.py': `import shop\nfrom shop import total\n${define('test_total()', 'assert total([1, 2]) == 3')}${define('test_label()', 'assert shop.label(5) == "5 cents"')}`,
    'tests/test_slug.py': slugTest,
    'tests/slugs.json': '[["A", "a"]]',
    'tests/test_till.py': `import shop\n${define('test_till_is_shut()', 'assert shop.OPEN == []')}`,
  })
  const { commit, git } = repo
  commit('needed gap', 'Round totals to whole cents', { [source]: swap('sum(prices)', 'round(sum(prices))') })
  commit('idle gap', 'Greet the customer', { 'src/shop/greeting.py': 'GREETING = "hello"\n' })
  commit(
    'discount',
    'Take a discount off the total (#41)\n\nFollows 3f2a9c1d. See test_discount for an example.\n\nSigned-off-by: A <a@example.invalid>',
    {
      [source]: append(define('discounted(prices, share)', 'return total([price * (1 - share) for price in prices])')),
      'CHANGES.md': append('- A discount is a share from 0 to 1. #41\n'),
      'tests/test_shop.py': append(define('test_discount()', 'assert shop.discounted([10], 0.22) == 8')),
    },
  )
  commit('split source', 'Put hyphens in slugs', { [source]: swap('name.lower()', 'name.lower().replace(" ", "-")') })
  commit('fixture', 'Add a case', { 'tests/slugs.json': '[["A b", "a-b"], ["A", "a"]]' })
  commit('breaks', 'Speed up totals', { [source]: swap('round(sum(prices))', 'round(sum(prices)) or None') })
  commit('mends', 'Give zero for no prices', {
    [source]: swap(' or None', ' or 0'),
    'tests/test_shop.py': append(define('test_empty()', 'assert total([]) == 0')),
  })

  git('checkout', '-q', '-b', 'refunds')
  commit('inner', 'Refuse a refund of less than nothing', {
    [source]: append(
      define('_ledger()', 'return []') +
        define('refund(cents)', 'if cents < 0:', '    raise ValueError("refunds cannot be negative")'),
    ),
    'tests/test_shop.py': (old) =>
      old.replace('import shop\nfrom shop import total', 'import pytest\nimport shop\nfrom shop import refund, total') +
      define('test_refund()', 'with pytest.raises(ValueError, match="cannot be negative"):', '    refund(-1)') +
      define('test_ledger()', 'assert shop._ledger() == []'),
  })
  git('checkout', '-q', 'main')
  git('merge', '-q', '--no-ff', '-m', 'Merge pull request #42 from someone/refunds', 'refunds')
  repo.ids.merge = git('rev-parse', 'HEAD')

  commit('reversal', 'Shorten labels', {
    [source]: swap('%d cents', '%dc'),
    'tests/test_shop.py': null,
    'tests/shop/test_prices.py': repo.read('tests/test_shop.py').replace('5 cents', '5c'),
  })
  commit('unsteady', 'Keep sizes in order, halve zero, and close each sale', {
    [source]: (old) =>
      old
        .replace('list(set(names))', 'list(dict.fromkeys(names))')
        .replace('n != 1', 'n > 1')
        .replace('OPEN.append(name)', 'return name'),
    'tests/test_till.py': swap(
      'import shop\n',
      `import shop\n${define('test_sizes()', 'assert shop.sizes(["s", "m"]) == ["s", "m"]')}${define('test_sizes_reversed()', 'assert shop.sizes(["m", "s"]) == ["m", "s"]')}${define('test_halve()', 'assert shop.halve(0) == 0')}${define('test_sell()', 'assert shop.sell("hat") == "hat"')}`,
    ),
  })
  return repo
}

test('a history with the usual traps gives a fair chain', { timeout: 900_000 }, async (context) => {
  needs(context, 'pytest')
  const repo = history()
  // An old release lies in the environment, as it does where a dependency brings one.
  const release = `cp ${repo.top}/release.py "$(python3 -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/shop.py"`
  repo.write({ '../release.py': repo.read(source) })
  const mined = await repo.mine('--setup', release, '--test-timeout', '500ms')
  expect(mined.exitCode, mined.stderr).toBe(0)
  const [chain] = mined.chains
  const steps = Object.fromEntries(chain.steps.map((step) => [repo.nameOf(step.commit), step]))
  const reasons = Object.fromEntries(mined.dropped.map(({ commit, reason }) => [repo.nameOf(commit), reason]))
  const record = jsonIn(chain.path, 'chain.json').steps
  const provenance = jsonIn(chain.path, 'provenance.json')
  expect(Object.keys(steps), JSON.stringify(reasons)).toEqual(['discount', 'fixture', 'merge', 'reversal', 'unsteady'])
  expect(mined.repositories[0].funnel).toMatchObject({ commits: 10, candidates: 6, steps: 5 })

  // Gaps: one that a test needs is asked for, one that none needs is not, and a repair of one is no step.
  expect(steps.discount.request).toContain('Round totals to whole cents')
  expect(chain.steps.map(({ request }) => request).join()).not.toMatch(/greet/i)
  expect(reasons.mends).toContain("pass on the previous step's code")
  expect(reasons['idle gap']).toBe('it changes no test')

  // Source and a fixture in two commits. The new case takes over the id of an old one.
  expect(steps.fixture.failToPass).toEqual(['tests/test_slug.py::test_slug[case0]'])
  expect(steps.fixture.request).toBe('Put hyphens in slugs')
  expect(record[2].keeps.suite).toEqual({ 'tests/test_slug.py': ['tests/test_slug.py::test_slug[case1]'] })

  // A merge whose import hides the old tests, with a message and a private name.
  expect(steps.merge.failToPass).toEqual(['tests/test_shop.py::test_refund'])
  expect(steps.merge.request).toMatch(/^Refuse a refund.*def refund\(cents\).*refunds cannot be negative/s)
  expect(provenance.steps[2].excluded).toContainEqual({
    test: 'tests/test_shop.py::test_ledger',
    reason: 'it needs a private name: _ledger',
  })

  // Moved tests keep their steps, and a reversal is stated.
  expect(steps.reversal.failToPass).toEqual(['tests/shop/test_prices.py::test_label'])
  expect(steps.reversal.request).toMatch(/No longer: .*5 cents.*Now: .*5c/)
  expect(record[4]).toMatchObject({
    deleted: ['tests/test_shop.py'],
    retired: expect.arrayContaining(['tests/test_shop.py::test_label']),
    keeps: { 1: { 'tests/shop/test_prices.py': ['tests/shop/test_prices.py::test_discount'] } },
  })

  // A hang and a failure that depends on the seed count. A failure that a neighbour caused does not.
  const own = steps.unsteady.failToPass.map((id) => id.split('::')[1])
  expect(own.sort()).toEqual(['test_halve', 'test_sell', 'test_sizes', 'test_sizes_reversed'])

  // Nothing leads to the answer, and the installed copy was noticed.
  expect(steps.discount.request).toContain('A discount is a share from 0 to 1.')
  expect(chain.steps.map(({ request }) => request).join()).not.toMatch(/#4|3f2a9c1d|test_|Signed|_ledger|someone/)
  expect(
    readdirSync(join(chain.path, 'start'), { recursive: true }).filter((name) => /\.git|greeting|prices/.test(name)),
  ).toEqual([])
  expect(provenance.environment.warnings).toEqual([expect.stringContaining('Another copy')])
  expect(provenance.repository.licence).toEqual(['LICENSE'])
})
