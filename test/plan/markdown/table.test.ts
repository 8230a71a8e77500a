import { describe, expect, test } from 'vitest'
import { each, header, read, said } from '../support.js'

const row = (id, request = `Do ${id}`) => `| ${id} | ${request} | | No | |\n`
const example = `${header}${row(7)}`

describe('finding the table', () => {
  test.for([
    ['no delimiter row', `| # | Request |\n| 1 | Do 1 |\n| 2 | Do 2 |`],
    ['only a request column', `| Request |\n|---|\n| Do 1 |\n| Do 2 |`],
    ['an empty id column', `| # | Request |\n|-|-|\n| | Do 1 |\n| | Do 2 |`],
    ['empty rows', `${header}| | | | | |\n${row(1)}||\n| - | - | - | - | - |\n${row(2)}| \u00a0 |`],
    ['blank lines between rows', `${header}\n${row(1)}\n\n${row(2)}`],
    ['a blank line after every line', `${header}${row(1)}${row(2)}`.replaceAll('\n', '\n\n')],
    ['a second delimiter row', `${header}${row(1)}\n${row(2)}|---|---|---|---|---|`],
    ['a row commented out', `${header}${row(1)}<!-- ${row(5).trim()} -->\n<!--\n${row(6)}-->\n${row(2)}`],
    ['a comment after a row', `${header}${row(1).trim()} <!-- soon -->\n${row(2)}`],
    ['prose right above and below', `Steps, a | b:\n${header}${row(1)}${row(2)}That is all.\n\nUse a | b.`],
    ['a short repair row', `${header}${row(1)}| 1r | Mend it |\n${row(2)}`],
    ['a heading over several sections', `${header}${row(1)}${row(2, '')}## Steps 1-2\n### Step 2\nDo 2`],
    ['a rule right below', `${header}${row(1)}${row(2)}---\n`],
    ['no outer pipes and a blank line', `# | Request\n--|--\n1 | Do 1\n\n2 | Do 2\n`],
    [
      'other tables',
      `| Name | Description |\n|--|--|\n| a | b |\n\n${header}${row(1)}${row(2)}\n| Request | Response |\n|--|--|\n| GET | 200 |`,
    ],
    ['a legend', `| Column | Means |\n|--|--|\n| Request | Check |\n\n${header}${row(1)}${row(2)}`],
    ['a fence', `Here it is:\n\n~~~markdown\n${header}${row(1)}${row(2)}~~~\n\n| Key | Title |\n|--|--|\n| a | b |`],
    ['an example in a fence', `\`\`\`\n${example}\`\`\`\n${header}${row(1)}${row(2)}\n\`\`\`\n${example}\`\`\``],
    ['an example in a comment', `<!-- Such as:\n\n${example}-->\n${header}${row(1)}${row(2)}\n<!--\n${example}-->`],
    ['a list item around it', `- Plan:\n\n${`${header}${row(1)}${row(2)}`.replace(/^\|/gm, '  |')}`],
  ])('with %s', async ([, text]) => {
    const plan = await read(text)
    expect(said(plan)).toEqual([])
    expect(each(plan, 'id')).toEqual(['1', '2'])
    expect(each(plan, 'request')).toEqual(['Do 1', 'Do 2'])
  })

  test('a plan pasted inside a fence keeps its settings, sections and line numbers', async () => {
    const plan = await read(
      `\`\`\`markdown\n---\nsetup: make\n---\n# Shop\n${header}${row(1)}\n## Step 1\nMore.\n\`\`\`\n`,
    )
    expect(plan).toMatchObject({
      problems: [],
      chain: { title: 'Shop', settings: { setup: 'make' }, steps: [{ line: 8, request: 'Do 1\n\nMore.' }] },
    })
  })

  test.for([
    ['', /^1 error: The plan has no table/],
    ['\n| Name | Age |\n|--|--|\n| a | 1 |', /^2 error: No table has a "Request" column/],
    ['| # | Check |\n|--|--|', /^1 error: The table has no "Request" column/],
    [header, /^1 error: The table has no steps/],
    [`<!--\n${example}-->`, /^2 error: The only plan table is inside a comment/],
    [`${example}\n${header}${row(8)}`, /^5 error: This is a second plan table; the first is on line 1/],
    [`${example}\n## Later\n\n| # | Request |\n|-|-|\n| 8 | B |`, /^7 error: This is a second plan table/],
    [`${example}\n| # | Request | Owner |\n|-|-|-|\n| 8 | B | me |`, /^5 warning: This table is not read/],
    [`${example}\n### Later\n\n${row(8)}`, /^7 error: This looks like a step, but text cuts it off/],
    [`${example}<!--\n${row(8)}`, /^4 error: This comment never ends/],
    [`${example}\n## Step 7\n\`\`\`js\n## Step 8`, /^6 warning: This fenced block never ends/],
    [`${header}| 1 | a | b | - | No | Try it |`, /^3 error: This row has 6 cells .* "Try it" is in no column/],
    ['| # | Request | Check |\n|-|-|-|\n| 1 | a | b | |', /^3 warning: This row has 4 cells/],
    [`${header}| 1 | a | - | No |`, /^3 warning: .* Check is read as empty/],
    [`${header}| 1 | a long\nrequest | - | No | x |`, /^3 error: .* Keep a row on one line/],
    [`${header}| 1 | | - | No | |`, /^3 error: Step 1 has no request/],
  ])('never loses text silently: %j', async ([text, problem]) => {
    expect(said(await read(text))).toContainEqual(expect.stringMatching(problem))
  })
})

describe('columns', () => {
  test.for([
    "CHECK THE AGENT CAN'T EDIT | foundation | builds-on | REQUEST | id",
    '**Checks** | _Foundation (Y/N)_ | Depends on | Task | Step',
    'Test | Foundational? | Blocked by | Description | No.',
    'Check the agent cannot edit | Foundation | Builds<br>on | Step | №',
  ])('%s', async (names) => {
    const plan = await read(`| ${names} |\n|-|\n| \`a\` | Yes | - | One | a |\n| | | a | Two | b |`)
    expect(said(plan)).toEqual([])
    expect(plan.chain.steps).toMatchObject([
      { id: 'a', request: 'One', foundation: true, checks: [{ command: 'a' }] },
      { id: 'b', request: 'Two', buildsOn: ['a'] },
    ])
  })

  test.for([
    ['Request | Chek', 'Check'],
    ["Request | Chek the agent can't edit", 'Check'],
    ['Request | Foundaton', 'Foundation?'],
    ['Request | Biulds on', 'Builds on'],
    ['Request | Depnds on', 'Depends on'],
    ['Request | Replacs', 'Replaces'],
    ['Reqest | Check', 'Request'],
  ])('%s is misspelt', async ([names, meant]) => {
    const plan = await read(`| # | ${names} |\n|-|-|-|\n| 1 | A | |`)
    expect(said(plan)).toEqual([expect.stringMatching(/^1 error/)])
    expect(plan.problems[0].message).toContain(`Did you mean "${meant}"?`)
  })

  test('records of the past and columns of notes decide nothing', async () => {
    const names = '# | Request | Check | Earlier checks re-run | Result fed back | Notes | Status | Owner | Text'
    const plan = await read(`| ${names} |\n|-|\n| 1 | A | - | all | agent confirms | x | done | me | t |`)
    expect(plan).toMatchObject({ problems: [], chain: { steps: [{ request: 'A', checks: [] }] } })
  })

  test.for([
    ['Request | Check | Tests', /error: The columns "Check" and "Tests" mean the same/],
    ['Request | Description | Check', /warning: The column "Description" is not read/],
    ['# | Request | Proof', /warning: No column holds checks.*"Proof"/],
  ])('%s leaves a column unread', async ([names, problem]) => {
    expect(said(await read(`| ${names} |\n|-|\n| 1 | a | b |`))).toEqual([expect.stringMatching(problem)])
  })
})

describe('requests', () => {
  test.for([
    ['Use `a \\| b` or c \\| d', 'Use `a | b` or c | d'],
    ['Use `a | b` and ``x ` | y``', 'Use `a | b` and ``x ` | y``'],
    ['One<br>two<br/>three <BR /> `<br>`', 'One\ntwo\nthree\n`<br>`'],
    ['**Keep** __init__, List<T>, “quotes” — and a\\_b', '**Keep** __init__, List<T>, “quotes” — and a\\_b'],
    ['区切りは｜です', '区切りは｜です'],
  ])('%s', async ([cell, request]) => {
    const plan = await read(`${header}| 1 | ${cell} | - | No | \`true\` |`)
    expect(plan).toMatchObject({ problems: [], chain: { steps: [{ request, checks: [{ command: 'true' }] }] } })
  })

  test('a stray backtick does not swallow the cells after it', async () => {
    const plan = await read(
      `${header}| 1 | Escape the \` key | - | Yes | \`a | b\` |\n| 2 | Quote with \` | - | Yes | Type \` twice |`,
    )
    expect(said(plan).filter((problem) => problem.includes('error'))).toEqual([])
    expect(plan.chain.steps).toMatchObject([
      { request: 'Escape the ` key', foundation: true, checks: [{ command: 'a | b' }] },
      { request: 'Quote with `', foundation: true, checks: [{ task: 'Type ` twice' }] },
    ])
  })

  test('sections keep their subheadings, fences and tables', async () => {
    const body =
      '### Step 1: first\n\n```sh\n## Step 9\n```\n\n| # | Request | Response |\n|-|-|-|\n| 1 | GET | 200 |\nText.\n---\nMore'
    const text = `# Step by step\n${header}${row(1)}${row(2)}${row(3, '')}\n## Step 2: Cards\n${body}\n\n---\n## Notes\nPrivate\n##STEP #03\nAll here\n## Step 2r\nPast`
    const plan = await read(text)
    expect(said(plan)).toEqual([])
    expect(plan.chain.title).toBe('Step by step')
    expect(each(plan, 'request')).toEqual(['Do 1', `Do 2\n\nCards\n\n${body}`, 'All here'])
  })

  test('a section above the table never takes the checks into the request', async () => {
    const plan = await read(`## Step 1\nFirst.\n\n${header}| 1 | A | - | No | \`secret\` |`)
    expect(each(plan, 'request')).toEqual(['A\n\nFirst.'])
  })

  test('sections find ids that are words', async () => {
    const plan = await read(`${header}${row('log-in')}${row('log')}\n## Step log-in — Form\nA\n## step Log\nB`)
    expect(each(plan, 'request')).toEqual(['Do log-in\n\nForm\n\nA', 'Do log\n\nB'])
  })

  test.for(['Step 9', 'Step 9: later', 'Step 1-2', 'Step 1 and 2', 'Steps 1-2', 'Steps 1, 2: both'])(
    '## %s is an error',
    async (heading) => {
      const plan = await read(`${header}${row(1)}${row(2)}\n## ${heading}\nText`)
      expect(said(plan)).toEqual([expect.stringMatching(/^6 error: .*section/)])
    },
  )
})
