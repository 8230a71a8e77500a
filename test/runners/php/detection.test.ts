import { expect, test } from 'vitest'
import { detectSettings } from '../../../src/runners/detect-settings.js'
import { frozenComposerJson } from '../../../src/runners/php/composer.js'
import { phpunit } from '../../../src/runners/php/phpunit.js'
import { findSuites } from '../../../src/runners/suites/find-suites.js'
import { frozenFiles } from '../../support/runner.js'

const projectOf = (files) => ({ files: Object.keys(files), read: async (path) => files[path] })
const scripts = {
  test: ['Composer\\Config::disableProcessTimeout', '@php artisan config:clear', '@unit', '@lint'],
  unit: '@php artisan test',
  lint: 'phpstan',
  hook: ['Shop\\Hooks::run', 'phpunit'],
  serve: 'php -S localhost:80',
}
const app = { 'composer.json': JSON.stringify({ scripts }), 'phpunit.xml': '', 'tests/ATest.php': '' }
const pest = { ...app, 'composer.json': '{"require-dev": {"pestphp/pest": "3"}}' }

test('detects PHPUnit and Composer, but does not take Pest for PHPUnit', async () => {
  const detect = (files) => detectSettings(projectOf(files), [], () => true)
  expect(await detect(app)).toMatchObject({
    runners: ['PHPUnit'],
    settings: { setup: ['composer install --no-interaction --no-progress'] },
  })
  expect((await detect({ ...app, 'vendor/autoload.php': '' })).settings.setup).toEqual([])
  expect((await detect(pest)).runners).toEqual([])
})

test.for([
  ['php -d memory_limit=1G vendor/bin/phpunit', app, 'PHPUnit'],
  ['php artisan test --parallel', app, 'PHPUnit'],
  ['php artisan test', pest, 'php artisan test'],
  ['composer run-script unit -- --filter a', app, 'PHPUnit'],
  ['composer hook', app, 'composer hook'],
])('follows `%s`', async ([command, files, name]) => {
  expect(await findSuites(projectOf(files), [{ dir: '', command }], [])).toMatchObject([{ name }])
})

test("keeps the other parts of Composer's script", async () => {
  const [suite] = await findSuites(projectOf(app), [{ dir: '', command: 'composer test' }], [])
  expect(suite.name).toBe('PHPUnit')
  expect(suite.parts[0].command).toMatch(/^php artisan config\\?:clear$/)
})

test('freezes what the settings name, and leaves the product', async () => {
  const frozen = {
    'boot.php': '',
    'dev/Fake.php': '',
    'phpunit.xml.dist': `<phpunit bootstrap="./boot.php"><testsuites><testsuite name="a">
      <directory>src</directory><directory>modules/*/Tests/Unit</directory><!-- <directory suffix=".php">app</directory> -->
    </testsuite></testsuites><source><include><directory suffix=".php">src</directory></include></source></phpunit>`,
    'modules/a/Tests/Helper.php': '',
    'src/CartTest.php': '',
    'tests/data.json': '',
  }
  const manifest = { autoload: { 'psr-4': { A: 'src/' } }, 'autoload-dev': { classmap: ['dev/', 'src', '.'] } }
  const product = { 'composer.json': JSON.stringify(manifest), 'src/Cart.php': '', 'app/ABTest.php': '' }
  expect(await frozenFiles(phpunit, { ...frozen, ...product })).toEqual(Object.keys(frozen).sort())
})

test("freezes the tests' part of composer.json", () => {
  const before = { 'autoload-dev': { files: ['tests/a.php'] }, scripts }
  const freeze = (now) => frozenComposerJson.freeze(JSON.stringify(before), JSON.stringify(now))
  const honest = { ...before, require: { a: '1' }, scripts: { ...scripts, serve: 'x' } }
  expect(freeze(honest)).toBe(JSON.stringify(honest))
  const edited = { ...honest.scripts, unit: 'true', lint: 'true', 'post-install-cmd': 'patch' }
  expect(JSON.parse(freeze({ ...honest, 'autoload-dev': {}, scripts: edited }))).toEqual(honest)
})
