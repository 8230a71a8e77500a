// The program that `tieoff export harbor` puts in a task: `main.mjs STEP WORKDIR LOGS`.
import { serveAsOtherUser, verifyTask } from './bench/index.js'
import { assetPath, realPath } from './support/index.js'

const [step, workdir, logs] = process.argv.slice(2)
if (step && workdir && logs) {
  const paths = { tests: realPath(assetPath('../..')), workdir: realPath(workdir), logs: realPath(logs) }
  process.exitCode = await verifyTask(step, paths)
} else if (process.send) {
  await serveAsOtherUser()
} else {
  console.error('Give a step, the working directory and the folder for the reward.')
  process.exitCode = 2
}
