// An exported task grades with no tieoff installed, so its grader is one file that needs only Node.
import { defineConfig } from 'rolldown'
import { licences } from './rolldown.config.js'

export default defineConfig({
  input: 'src/verifier.ts',
  platform: 'node',
  resolve: { mainFields: ['module', 'main'] },
  plugins: [licences],
  output: { dir: 'dist/verifier', entryFileNames: 'main.mjs', cleanDir: true, codeSplitting: false, minify: true },
})
