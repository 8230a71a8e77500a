import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { applySettingsChange, changeHooks } from '../../src/hooks/settings.js'
import { hookSignature } from '../../src/project/local-settings.js'
import { makeFolder } from '../support/files.js'

vi.mock('node:fs', async (original) => {
  const fs = await original()
  return { ...fs, writeFileSync: vi.fn(fs.writeFileSync) }
})

const own = '{ "theme": "dark" }\n'
const install = (root) => applySettingsChange(changeHooks(root, 'gemini', `tieoff${hookSignature}`))

test('a disk that fills up leaves the settings as they were', () => {
  const root = makeFolder({ '.gemini/settings.json': own })
  vi.mocked(writeFileSync).mockImplementationOnce((path) => {
    writeFileSync(path, '')
    throw new Error('ENOSPC')
  })
  expect(() => install(root)).toThrow('ENOSPC')
  expect(readFileSync(join(root, '.gemini/settings.json'), 'utf8')).toBe(own)
  expect(readdirSync(join(root, '.gemini'))).toEqual(['settings.json'])
})

test('linked settings stay linked, and keep their mode', () => {
  const root = makeFolder({ 'shared.json': own, '.gemini/other': '' })
  const [link, shared] = [join(root, '.gemini/settings.json'), join(root, 'shared.json')]
  symlinkSync(shared, link)
  chmodSync(shared, 0o600)
  install(root)
  expect(lstatSync(link).isSymbolicLink()).toBe(true)
  expect(statSync(shared).mode & 0o777).toBe(0o600)
  expect(JSON.parse(readFileSync(shared, 'utf8'))).toMatchObject({ theme: 'dark', hooks: { AfterAgent: [{}] } })
})
