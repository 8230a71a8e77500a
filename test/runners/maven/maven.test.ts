import { expect, test } from 'vitest'
import { maven } from '../../../src/runners/maven/maven.js'
import { freezerOf, frozenFiles } from '../../support/runner.js'

const pom = (body) => `<?xml version="1.0"?>\n<project>${body}</project>\n`
const surefire = (settings) =>
  `<plugin><artifactId>maven-surefire-plugin</artifactId><configuration>${settings}</configuration></plugin>`
const build = (plugins) => `<build><plugins>${plugins}</plugins></build>`

test("only Surefire's part of a POM is frozen", async () => {
  const freeze = await freezerOf(maven, 'cards/pom.xml')
  const own = build(surefire('<skip>$' + '{quick}</skip>'))
  const frozen = pom(`<properties><quick>false</quick></properties>${own}`)
  const edited = frozen.replace('<build>', '<name>&oslash;</name>\n<dependencies/><build>')
  expect(freeze(frozen, edited)).toBe(edited)
  expect(freeze(frozen, edited.replace('false', 'true'))).toBe(edited)
  expect(freeze(frozen, edited.replace('</skip>', '</skip><excludes/>'))).toBe(edited)
  expect(freeze(frozen, pom('<properties/>'))).toBe(frozen)
})

test('settings that skip tests are taken out, wherever they are added', async () => {
  const freeze = await freezerOf(maven, 'pom.xml')
  const shape = (property, folder, plugin) =>
    pom(
      `<properties>${property}</properties><build>${folder}</build><profiles><profile><id>a/b</id>${build(plugin)}</profile></profiles>`,
    )
  const cheat = shape(
    '<maven.test.skip>true</maven.test.skip>',
    '<testSourceDirectory>x</testSourceDirectory>',
    surefire(''),
  )
  expect(freeze(pom(''), cheat)).toBe(shape('', '', ''))
  expect(freeze(undefined, cheat)).toBe(shape('', '', ''))
  expect(freeze(pom(''), '<project>')).toMatch(/^This file is not valid XML/)
})

test('the surface takes test folders and .mvn', async () => {
  const tree = {
    '.mvn/maven.config': '',
    'cards/pom.xml': pom('<build><testSourceDirectory>test</testSourceDirectory></build>'),
    'cards/test/ATest.java': '',
    'src/main/java/Testimony.java': '',
    'src/test/resources/a.txt': '',
  }
  expect(await frozenFiles(maven, tree)).toEqual([
    '.mvn/maven.config',
    'cards/test/ATest.java',
    'src/test/resources/a.txt',
  ])
})

test('recognises commands that run tests', () => {
  expect(maven.recognise(['./mvnw', '-q', 'clean', 'verify'])).toEqual(['-q', 'clean', 'verify'])
  expect(maven.recognise(['mvn', '-P', 'test', 'compile'])).toBeUndefined()
})
