import { cargoTest } from './cargo/cargo.js'
import { ctest } from './ctest/ctest.js'
import { goTest } from './go/go.js'
import { gradle } from './gradle/gradle.js'
import { bun } from './javascript/bun.js'
import { jest } from './javascript/jest.js'
import { mocha } from './javascript/mocha.js'
import { nodeTest } from './javascript/node-test.js'
import { playwright } from './javascript/playwright.js'
import { vitest } from './javascript/vitest.js'
import { maven } from './maven/maven.js'
import { phpunit } from './php/phpunit.js'
import { django } from './python/django.js'
import { pytest } from './python/pytest.js'
import { unittest } from './python/unittest.js'
import { minitest } from './ruby/minitest.js'
import { rspec } from './ruby/rspec.js'
import type { Runner } from './runner.js'

/** In order of priority: where several runners of one language are detected, the first is used. */
export const runners: Runner[] = [
  vitest,
  jest,
  mocha,
  nodeTest,
  bun,
  playwright,
  pytest,
  django,
  unittest,
  goTest,
  cargoTest,
  maven,
  gradle,
  ctest,
  rspec,
  minitest,
  phpunit,
]
