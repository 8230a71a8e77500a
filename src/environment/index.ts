export { findCopies } from './dependencies/copies.js'
export { canPlaceSibling, siblingFolders } from './dependencies/copy-siblings.js'
export { declaresDependencies, findSiblings } from './dependencies/find-siblings.js'
export { isManifest } from './dependencies/inputs.js'
export { SetupFailed } from './dependencies/install.js'
export { Installation, Installations } from './dependencies/installations.js'
export { findInstalledProject } from './dependencies/installed-project.js'
export { findVirtualenv, listSitePackages, pythonSourceRoots } from './dependencies/python.js'
export { isDotenvFile, parseDotenv, withoutVariables } from './dotenv.js'
export { Container, type ContainerOptions } from './images/container.js'
export { readDockerfile } from './images/dockerfile.js'
export { DockerfileInterpreter } from './images/dockerfile-interpreter.js'
export { copyTree, hashFiles, hasNonUtf8Name, listPathsUnder, runWithFiles, upload } from './images/files.js'
export { prepareHostBinaries } from './images/host-binaries.js'
export { createHostRoot, listPrivateFolders, writeHostRootLayer } from './images/host-root.js'
export { findImageTool, isImageExported, noImageTool, prepareImageRoot } from './images/image.js'
export { sandboxInImage } from './images/image-sandbox.js'
export {
  type ContainerLayer,
  decodeLayerPath,
  dropFromLayer,
  emptyLayer,
  extractLayer,
  layerMetadataFiles,
  openLayer,
  readLayer,
  readLayerLinks,
  writeLayer,
} from './images/layer.js'
export { type BindMount, tieoffFolder } from './images/mounts.js'
export { requireProgram, upperFolder } from './images/namespace-keeper.js'
export { type ImageSource, isImage, type RootFileSystem, usualPath } from './images/root.js'
export { openInRoot, readInRoot, readLinkTarget, resolveInRoot } from './images/rooted-paths.js'
export { type ContainerUser, canSwitchUsers, isRootUser } from './images/users.js'
export { type Runtime, runToCompletion, type SetupConfig } from './runtime.js'
export { ServiceInstance } from './services/instance.js'
export { findAppService, fixedPortOf, type Service, type ServiceFailure, variablePrefixOf } from './services/service.js'
export { Services, withServerPrograms } from './services/services.js'
export { expandVariables, type Variables } from './variables.js'
export { type AgentDirs, installedPathsOf, LocalWorkspace } from './workspace/local-workspace.js'
