export { abstractSocketLimit } from './abstract-sockets.js'
export { bubblewrap, overlayModes } from './backends/bubblewrap.js'
export { hasLayerWrites } from './backends/bubblewrap-copies.js'
export {
  type AgentState,
  listLoginFiles,
  listSettingsFiles,
  prepareStateMounts,
  privateCopyPath,
  withLoginsInStep,
} from './home/agent-state.js'
export { prepareCredentialMounts } from './home/credential-mounts.js'
export {
  allowedForSetup,
  credentials,
  findReadableCredentials,
  gitLocations,
  inheritedEnvironment,
  withheldCredentials,
} from './home/credentials.js'
export {
  type EditableInstall,
  listEditableModules,
  listPythonPrefixes,
  readEditableInstalls,
} from './home/editable-installs.js'
export {
  agentCachesFolder,
  prepareHomeMounts,
} from './home/home-mounts.js'
export { allowedPaths, globInHome, homeFolder } from './home/home-paths.js'
export { findPathsForAgent, findPathsNamedBy, findToolsOutsideHome } from './home/needed-paths.js'
export { withoutLogins } from './home/redact.js'
export { withholdWrittenLogins } from './home/written-logins.js'
export { isProcMasked } from './machine/mount-table.js'
export { formatAddress, isAddressAllowed, isLoopback, type NetworkAddress, parseAddress } from './network/addresses.js'
export { canLimitHosts, type Gateway, limitHosts, openGateway } from './network/gateway.js'
export { machineNetwork, type Network } from './network/network.js'
export { splice } from './network/proxy.js'
export { prepareClosedSpec, prepareOpenSpec, type SandboxPolicy } from './policy.js'
export {
  type Command,
  didNotStart,
  type Exit,
  killProcess,
  nobody,
  outputOf,
  runProcess,
  startUntilReady,
} from './process.js'
export {
  findAbsolutePaths,
  findMentionedTemporaryPaths,
  findProgram,
  findToolsIn,
  searchPath,
  temporaryFolders,
} from './programs.js'
export { explainReadOnly } from './read-only-hint.js'
export type { Mount, Sandbox, SandboxSpec } from './sandbox.js'
export {
  type Isolation,
  measureMachine,
  measureSeal,
  requireSandbox,
  requireSandboxOnMachine,
  type SandboxChoice,
  type Seal,
} from './seal.js'
export { describeSocketRisk, findAllowedSockets, findMissingEngine } from './sockets.js'
