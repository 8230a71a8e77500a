import { describeRunner } from './contract.js'

describeRunner('node:test', 'node')
describeRunner('Vitest', 'vitest')
describeRunner('Jest', 'jest')
describeRunner('Mocha', 'mocha')
