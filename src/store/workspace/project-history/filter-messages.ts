import { findShown } from './find-shown.js'
import { type HiddenFiles, type HistorySearch, isHidden } from './hidden-files.js'
import { findOldSecrets } from './old-secrets.js'
import { QuotableText } from './quotes.js'
import type { ProjectCommit } from './read-commits.js'
import { toLatin1 } from './scratch-repository.js'

const withheldSubject = '(tieoff withholds this message)'

/** The message that the agent may see of each commit: all of it, its subject, or nothing. */
export async function filterMessages(
  search: HistorySearch,
  commits: ProjectCommit[],
  hidden: HiddenFiles,
): Promise<Map<string, string>> {
  const findQuotes = createQuoteFinder(search, hidden)
  const messages = commits.map(({ id, message, changes }) => {
    const isAboutHidden = changes.some(({ before, after }) => isHidden(hidden, before) || isHidden(hidden, after))
    const subject = message.replace(/\n.*/s, '\n')
    // The body of a commit that changes a check may explain that check in any words.
    const texts = isAboutHidden ? [subject] : [message, subject]
    return { id, choices: texts.map((text) => ({ text, lines: [], phrases: findQuotes(text, isAboutHidden) })) }
  })
  const shown = await findShown(
    search,
    messages.flatMap(({ choices }) => choices),
  )
  return new Map(
    messages.map(({ id, choices }) => {
      const harmless = choices.find(({ phrases }) => phrases.every((phrase) => shown.has(phrase)))
      return [id, harmless?.text ?? `${withheldSubject}\n`]
    }),
  )
}

/** A commit that changes a hidden file is held to a stricter rule than one that may have a word in common by chance. */
function createQuoteFinder({ source, current }: HistorySearch, { sealedVersions, secrets }: HiddenFiles) {
  const quotable = (versions: { text: string }[]) => new QuotableText(versions.map(({ text }) => text))
  // The requests of earlier plans are what the commits since then have done.
  const checks = quotable(sealedVersions.filter((version) => version.path !== source.plan || current.includes(version)))
  const plans = quotable(sealedVersions.filter(({ path }) => path === source.plan))
  const requests = new QuotableText(source.requests.map(toLatin1))
  return (message: string, isAboutHidden: boolean): string[] => {
    const leaked = [...secrets.filter((secret) => message.includes(secret)), ...findOldSecrets(message)]
    if (isAboutHidden) return [...leaked, ...[checks, plans].flatMap((text) => text.findQuotes(message, 2))]
    const quotes = checks.findQuotes(message)
    const requested = quotes.length > 0 ? requests.findQuotes(message) : []
    return [...leaked, ...quotes.filter((quote) => !requested.includes(quote))]
  }
}
