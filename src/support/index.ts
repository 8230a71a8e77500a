export { assetPath } from './assets.js'
export { DiskCache } from './disk-cache.js'
export { formatDuration, parseDuration } from './duration.js'
export { decodeText, losslessEncodingOf } from './encoding.js'
export {
  CannotRunError,
  codeOf,
  InputError,
  Interrupted,
  isOperationalError,
  messageOf,
  tryOrUndefined,
} from './errors.js'
export { isFile, isFolder, isRealFolder, readOrEmpty, readPlainFile, replaceFile, writeUnder } from './files.js'
export { groupBy } from './group-by.js'
export { hashOf, safeName, slugOf } from './hash.js'
export { jsonAs, readJson, writeJson } from './json.js'
export { inputLimits, megabytes, readAtMost, readOrRefuse } from './limits.js'
export { memoize } from './memo.js'
export {
  emptyFolder,
  fillFolder,
  isWithin,
  listFolder,
  makeParents,
  outermost,
  parentsOf,
  realPath,
  removePath,
} from './paths.js'
export { readTail } from './read-tail.js'
export { isRegularFile, maxOutputBytes, readRegularFile } from './regular-files.js'
export { rememberLast } from './remember-last.js'
export { runAsUser } from './run-as-user.js'
export {
  isOrdinary,
  isSecretName,
  isSecretValue,
  keyShapes,
  secretsIn,
  secretsInText,
  secretsInUrls,
  urlCredentials,
} from './secrets.js'
export { withoutComparedCommands } from './shell/compared-commands.js'
export { fillVariables, parseInlineScript, parseShell, shellWords, unknownWords } from './shell/parse-shell.js'
export { programsRunBy } from './shell/programs.js'
export { typedCommand } from './shell/quote.js'
export {
  afterClosing,
  findOutside,
  identifiersIn,
  isCompiledLanguage,
  languageOf,
  type MaskedSource,
  maskSource,
  type SourceLanguage,
} from './syntax/lexer.js'
export {
  containsNode,
  enclosingNode,
  endOf,
  fieldOf,
  findByKind,
  isSameNode,
  kindOf,
  lineOf,
  namedChildren,
  type SyntaxNode,
  startOf,
  textOf,
  withoutBrackets,
} from './syntax/nodes.js'
export { findDocExamples, hasOnlyGainedTests, type NormalisedTests, normaliseTests } from './syntax/normalised-tests.js'
export { type Grammar, grammarOf, parseSource } from './syntax/parse.js'
export { replaceUnits } from './syntax/replace-units.js'
export { type SourceUnit, splitIntoUnits } from './syntax/source-units.js'
export { findTestBlocks, locateTest, type TestBlock, type TextRange } from './syntax/test-blocks.js'
export { clip, clipMiddle, clipStart, codeSpan, count, escapeRegExp, oneLine, plainText, someOf } from './text.js'
export { whileWaiting } from './while-waiting.js'
export { windowsFix } from './windows.js'
