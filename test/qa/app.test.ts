import { expect, test } from 'vitest'
import { isInside, pathOf, urlOf } from '../../src/qa/app.js'

test('a path leads to the same page wherever the app is served', () => {
  const [here, there] = ['http://a.test/shop/?v=1', 'http://b.test:81/twin/'].map((url) => ({ url, origins: [] }))
  const moved = (url) => urlOf(there, pathOf(here, url))
  expect(moved('http://a.test/shop/?v=1')).toBe('http://b.test:81/twin/')
  expect(moved('http://a.test/shop/?v=1#/done')).toBe('http://b.test:81/twin/#/done')
  expect(moved('http://a.test/shop/cart?x=1')).toBe('http://b.test:81/twin/cart?x=1')
  expect(moved('http://a.test/help')).toBe('http://b.test:81/help')
  expect(['http://a.test:8080/', 'https://a.test/', 'file:///x'].some((url) => isInside(here, url))).toBe(false)
})
