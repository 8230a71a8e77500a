import { execa } from 'execa'

/** Makes a virtualenv in `folder` with some packages. It gets no pip of its own, which takes seconds to compile. */
export async function makeVirtualenv(folder, packages, cwd = undefined) {
  await execa('python3', ['-m', 'venv', '--without-pip', folder])
  await execa('python3', ['-m', 'pip', '--python', folder, 'install', '--quiet', ...packages], { cwd })
}
