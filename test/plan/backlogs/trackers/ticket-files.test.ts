import { join } from 'node:path'
import { expect, test } from 'vitest'
import { readBacklogFolder } from '../../../../src/plan/index.js'
import { makeFolder } from '../../../support/files.js'
import { idsOf, leftOutOf, linksOf, read, requestsOf } from './support.js'

const ticket = (id, title, status, more = '', body = '') =>
  `---\nid: ${id}\ntitle: ${title}\nstatus: ${status}\nassignee: @me\n${more}\n---\n\n${body}`
const readFolder = (files, folder) => {
  const root = makeFolder(files)
  return readBacklogFolder(join(root, folder), root)
}

test('a ticket’s file is one step, and a list with a title in its front matter is not', () => {
  const body =
    '## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [ ] #1 Keeps `<!-- a -->`\n- [x] #2 In cents\n<!-- AC:END -->\n'
  const backlog = read(ticket('TASK-7.10', 'Fix: issue #4', 'To Do', '', body), 'task-7.md')
  expect([idsOf(backlog), requestsOf(backlog)]).toEqual([
    ['TASK-7.10'],
    ['Fix: issue #4\n\n## Acceptance Criteria\n- [ ] #1 Keeps `<!-- a -->`\n- [x] #2 In cents'],
  ])
  expect(requestsOf(read(ticket('P-1', 'Shop', 'draft', '', '- [ ] Pay\n- [ ] Log'), 'a.md'))).toEqual(['Pay', 'Log'])
})

test.for(['backlog', 'backlog/tasks'])('reads Backlog.md’s %s in the order of its board', (folder) => {
  const backlog = readFolder(
    {
      'backlog/tasks/web-10 - Log.md': ticket('WEB-10', 'Log', 'To Do', 'dependencies:\n  - task-1\n  - task-3'),
      'backlog/tasks/web-2 - Pay.md': ticket('WEB-2', 'Pay', 'In Progress', '', 'At the till.'),
      'backlog/tasks/web-2.1 - Card.md': ticket('WEB-2.1', 'Card', 'To Do', 'parent_task_id: WEB-2'),
      'backlog/tasks/web-3 - Cart.md': ticket('WEB-3', 'Cart', 'To Do', 'ordinal: 1000'),
      'backlog/tasks/readme.md': '# Tasks',
      'backlog/completed/web-1 - Old.md': ticket('WEB-1', 'Old', 'Done'),
      'backlog/drafts/draft-1 - Idea.md': ticket('DRAFT-1', 'Idea', 'To Do'),
    },
    folder,
  )
  expect(linksOf(backlog)).toEqual([
    'WEB-3: -',
    'WEB-2: WEB-2.1, after WEB-3',
    'WEB-2.1: -',
    'WEB-10: WEB-3, after WEB-2.1',
  ])
  expect(requestsOf(backlog)[2]).toBe(
    'Card\n\nThis is one task of: Pay\n\nNotes from the backlog:\nPay\n\nAt the till.',
  )
  expect(leftOutOf(backlog).sort()).toEqual(['Old: finished', 'readme.md: no ticket'])
  expect(backlog.warnings).toEqual([])
})

test('reads a folder of plain tickets by their names, headings and status lines', () => {
  const backlog = readFolder(
    {
      'tickets/010-add-logs.md': 'Depends on: 002',
      'tickets/002-pay.md': '\ufeff# Pay\r\n\r\n**Status:** TODO\r\n',
      'tickets/003-old.md': '# Old\n\n**Status:** DONE (in June)',
      'tickets/done/001-older.md': '# Older',
      'tickets/done/001-result.md': '# How it went',
      'tickets/later.md': '# Later\n## W-1 Tax\n- P0 · Status: done\n## W-2 Tips\n- P1 · Status: planned',
    },
    'tickets',
  )
  expect(linksOf(backlog)).toEqual(['2: -', '10: 2', 'W-2: after 10'])
  expect(requestsOf(backlog).map((request) => request.split('\n')[0])).toEqual(['Pay', 'add logs', 'Tips'])
})

test('a folder without tickets, or a whole repository, is refused', () => {
  expect(() => readFolder({ 'a/README.md': '# A' }, 'a')).toThrow('holds no ticket')
  expect(() => readFolder({ '.git/HEAD': '', 'a.md': '# A' }, '.')).toThrow('is a whole repository')
})
