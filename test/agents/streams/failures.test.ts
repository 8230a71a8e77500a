import { describe, expect, test } from 'vitest'
import { buildReply, classifyFailure } from '../../../src/agents/streams/failures.js'
import { parseResetTime } from '../../../src/agents/streams/reset-time.js'

const advice = { title: 'Agent', login: 'Log in.' }
const error = (text) => ({ kind: 'error', message: expect.stringContaining(text) })
const [limited, overflow] = [{ kind: 'limited' }, { kind: 'ended', ending: 'context-overflow' }]

describe('classifyFailure', () => {
  test.for([
    [401, '', error('Log in.')],
    [403, 'Forbidden', error('Log in.')],
    [undefined, 'Not logged in · Please run /login', error('Log in.')],
    [undefined, 'Your access token could not be refreshed. Please log out and sign in again.', error('Log in.')],
    [undefined, 'Missing environment variable: `SOME_API_KEY`.', error('Log in.')],
    [400, 'API key not valid. Please pass a valid API key.', error('Log in.')],
    [400, 'Credit balance is too low', error('credit')],
    [429, 'You exceeded your current quota, please check your plan and billing details.', error('credit')],
    [429, 'You exceeded your current quota, please check your plan and billing details. Retry in 3s.', limited],
    [429, 'Too many tokens for this context window tier', limited],
    [undefined, 'exceeded retry limit, last status: 429', limited],
    [undefined, '{"error":{"code":503}}', limited],
    [undefined, 'You’ve hit your usage limit. Purchase more credits or try again later.', limited],
    [400, 'You have reached your specified API usage limits.', limited],
    [403, 'Usage limit reached. Try again in 2 hours.', limited],
    [
      undefined,
      'You hit your spend cap set in your workspace. Increase your spend cap to continue.',
      error('Raise that limit'),
    ],
    [429, "You've hit your monthly spend limit · /usage-credits to raise it", error('Raise that limit')],
    [429, "You've hit your monthly spend limit · your session limit resets in 2 hours", limited],
    [429, "You're out of usage credits. /model to switch models.", error('Add credit')],
    [undefined, "Failed to refresh OAuth token: can't save to the Keychain.", error('claude setup-token')],
    [401, "OAuth access token could not be refreshed: can't save to the macOS Keychain.", error('unlock-keychain')],
    [undefined, "Could not refresh your login: can't save to the Keychain", error('unlock-keychain')],
    [401, 'Failed to refresh OAuth token: another Claude Code process is refreshing it', limited],
    [529, 'Overloaded', limited],
    [503, 'Authentication service unavailable', limited],
    [undefined, 'connect ECONNREFUSED 127.0.0.1:401', limited],
    [undefined, 'Failed to refresh token: error sending request for url (https://example.com/authenticate)', limited],
    [400, 'prompt is too long: 250401 tokens > 200000 maximum', overflow],
    [undefined, "This model's maximum context length is 128000 tokens", overflow],
    [404, 'model: none', error('--model')],
    [400, "The 'x' model is not supported when using this account.", error('--model')],
  ])('%s %s', ([status, message, expected]) => {
    expect(classifyFailure({ status, message }, advice)).toMatchObject(expected)
  })

  test.for(['Reached maximum budget ($500)', '400 messages must alternate', 'line 429 is malformed'])(
    'knows nothing of %s',
    (message) => expect(classifyFailure({ message }, advice)).toBeUndefined(),
  )
})

describe('parseResetTime', () => {
  const now = Date.parse('2026-12-25T10:00:30Z')
  test.for([
    ['Claude AI usage limit reached|1798200000', '2026-12-25T12:00:00Z'],
    ['{"resets_at": 1798200000}', '2026-12-25T12:00:00Z'],
    ['Please try again in 20s.', '2026-12-25T10:00:50Z'],
    ['try again in 1m30.5s', '2026-12-25T10:02:00.500Z'],
    ['try again in 250ms', '2026-12-25T10:00:30.250Z'],
    ['try again in 2 days 3 hours and 5 minutes', '2026-12-27T13:05:30Z'],
    ['Your quota will reset after 2h3m4s.', '2026-12-25T12:03:34Z'],
    ['"retryDelay": "7s"', '2026-12-25T10:00:37Z'],
    ['Retry-After: 60', '2026-12-25T10:01:30Z'],
    ['resets 3pm (Europe/Berlin)', '2026-12-25T14:00:00Z'],
    ['resets 12am (Asia/Kolkata)', '2026-12-25T18:30:00Z'],
    ['resets 1:30am (America/Los_Angeles)', undefined],
    ['resets 7am (UTC)', '2026-12-26T07:00:00Z'],
    ['resets 10am (UTC)', undefined],
    ['resets Mon 9am (UTC)', '2026-12-28T09:00:00Z'],
    ['resets Jan 2 at 10:30am (America/New_York)', '2027-01-02T15:30:00Z'],
    ['resets Mar 29, 3pm (Europe/Berlin)', '2027-03-29T13:00:00Z'],
    ['try again at Dec 26th, 2026 3:05 PM.', new Date(2026, 11, 26, 15, 5)],
    ['You will regain access on 2027-01-01 at 00:00 UTC.', '2027-01-01T00:00:00Z'],
    ['try again in a moment', undefined],
    ['retrying 2/5', undefined],
  ])('%s', ([message, expected]) => {
    expect(parseResetTime(message, now)).toEqual(expected && new Date(expected))
  })
})

describe('buildReply', () => {
  const ended = { code: 137, ended: 'aborted' }
  const retried = (status) => ({ retried: { status, message: '' } })
  test.for([
    ['a missing program', { code: 127, stderr: 'not found' }, {}, error('could not start')],
    ['an unknown flag', { code: 2, stderr: 'unknown option --timeout' }, {}, error('unknown option --timeout')],
    ['exit 0 with no answer', {}, {}, error('before its model answered')],
    [
      'a crash after some work',
      { code: 127, stderr: '429' },
      { hasAnswered: true },
      { kind: 'ended', ending: 'crashed' },
    ],
    [
      'a hang after the last word',
      ended,
      { hasAnswered: true, hasFinished: true },
      { kind: 'ended', ending: 'finished' },
    ],
    ['a hang after a failure', ended, { hasAnswered: true, failure: { status: 429, message: '' } }, limited],
    ['silence from the start', ended, {}, { kind: 'ended' }],
    ['nothing but retries', ended, retried(500), limited],
    ['nothing but retries of a login', ended, retried(401), error('Log in.')],
    ['retries and some work', ended, { hasAnswered: true, ...retried(500) }, { kind: 'ended' }],
  ])('%s', ([, exit, seen, expected]) => {
    const reply = buildReply(
      { code: 0, stdout: '', stderr: '', ...exit },
      { claim: '', hasAnswered: false, conversation: 'c', ...seen },
      advice,
    )
    expect(reply).toMatchObject({ ...expected, conversation: 'c' })
  })
})
