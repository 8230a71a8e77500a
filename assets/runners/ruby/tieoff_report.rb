# frozen_string_literal: true

# Collects results and writes them as CTRF. It requires no library: loading even `json` ahead of Bundler could
# activate another version than the Gemfile's.
module TieoffReport
  ROOT = "#{File.realpath(Dir.pwd)}/"
  FOLDER = ENV.fetch('TIEOFF_REPORTS')
  PID = Process.pid
  # src/runners/ruby/language.ts turns entries of this name into problems.
  PROBLEM = '(problem)'
  PATCHED = 'A false assertion that tieoff planted did not fail, so something has patched the test runner or its ' \
            'assertions, and no pass counts. Remove that code.'

  @entries = []
  @sources = Hash.new { |cache, path| cache[path] = File.file?(path) ? text(File.binread(path)).lines : [] }

  class << self
    def test(file, titles, status, message = nil)
      *groups, name = titles.map { |title| text(title).gsub(/0x\h{8,}/, '0x…') }
      @entries << { name: name, suite: groups, filePath: relative(file), status: status, message: message }
    end

    def problem(file, message)
      @entries << { name: PROBLEM, filePath: file && relative(file), status: 'failed', message: message }
    end

    def distrust_passes
      @entries.each { |entry| entry.update(status: 'failed', message: PATCHED) if entry[:status] == 'passed' }
      problem(nil, PATCHED)
    end

    # One file that does not load should not keep the tests of the others from running.
    def loading(file)
      yield
    rescue ScriptError, StandardError, SystemExit => e
      raise unless Process.pid == PID

      problem(file, "The file did not load.\n#{describe(e)}")
      false
    end

    # Both runners let `exit` end the whole run, with whatever status it gives.
    def failing_on_exit
      yield
    rescue SystemExit => e
      raise unless Process.pid == PID

      raise "The code under test called exit with status #{e.status}."
    end

    def describe(error)
      "#{error.class}: #{text(error.message)}"
    end

    # Whether any of these false assertions lets its caller go on.
    def any_holds?(*assertions)
      assertions.any? do |assertion|
        assertion.call
        true
      rescue Exception
        false
      end
    end

    def source_line(path, line)
      @sources[path][line - 1].to_s
    end

    # The title of a test that has none. The runners' own depend on its line, its place or its outcome.
    def source_title(path, line)
      first, *rest = @sources[path].drop(line - 1)
      return 'unnamed test' unless first

      body = rest.take_while { |other| other.strip.empty? || other[/\A */].size > first[/\A */].size }
      [first, *body].map { |each| each.sub(/(\A|\s)#\s.*/, '') }.join(' ').split.join(' ')[0, 200]
    end

    def relative(path)
      File.expand_path(path, ROOT).delete_prefix(ROOT)
    end

    def write
      return unless Process.pid == PID && !@entries.empty?

      name = format('%020d.json', Process.clock_gettime(Process::CLOCK_MONOTONIC, :microsecond))
      File.binwrite(File.join(FOLDER, name), json(reportFormat: 'CTRF', results: { tests: @entries }))
      @entries = []
    end

    # Has the last word on the exit status, so that a coverage threshold cannot fail a run of a few files.
    def settle_exit_status
      at_exit do
        next unless Process.pid == PID && !(passed = yield).nil?

        [STDOUT, STDERR].each { |stream| stream.flush unless stream.closed? }
        exit!(passed)
      end
    end

    def text(value)
      value.to_s.dup.force_encoding('UTF-8').scrub
    end

    private

    def json(value)
      case value
      when Hash then "{#{value.compact.map { |key, each| "#{json(key)}:#{json(each)}" }.join(',')}}"
      when Array then "[#{value.map { |each| json(each) }.join(',')}]"
      else "\"#{text(value).gsub(/["\\\x00-\x1f]/) { |character| format('\u%04x', character.ord) }}\""
      end
    end
  end
end
