# frozen_string_literal: true

# RUBYOPT loads this into Rake, Rails and whatever they start. It waits for the project to load its own Minitest.
require_relative 'tieoff_report'
require_relative 'tieoff_minitest_results'

module TieoffMinitest
  # Rake, Rails and tieoff all load test files with `require`.
  module LoadsFilesApart
    private

    def require(path)
      return super if TieoffMinitest.busy || !TieoffMinitest.test_file?(path.to_s)

      TieoffMinitest.while_busy { TieoffReport.loading(path.to_s) { super } }
    end
  end

  module ReportsRun
    def run(*)
      TieoffMinitest.report_on { super }
    end
  end

  # Plugins such as minitest-reporters replace the reporters inside this one, but leave it in place.
  module ObservesResults
    def start
      TieoffMinitest.reporter ||= self
      super
    end

    def prerecord(klass, name)
      Results.start(klass, name) if equal?(TieoffMinitest.reporter)
      super
    end

    def record(result)
      Results.finish(result) if equal?(TieoffMinitest.reporter)
      super
    end
  end

  module NotesFile
    def inherited(klass)
      Results.define(klass, caller_locations.map(&:absolute_path).compact)
      super
    end
  end

  module FailsOnExit
    def capture_exceptions(&block)
      super() { TieoffReport.failing_on_exit(&block) }
    end
  end

  NAMED_FILES = ENV.fetch('TIEOFF_TEST_FILES', '').split("\n")
  LOCK = "#{TieoffReport::FOLDER}.lock"

  class << self
    attr_accessor :reporter, :busy, :passed

    def test_file?(path)
      return false unless path.end_with?('.rb')

      file = TieoffReport.relative(path)
      return true if NAMED_FILES.include?(file)

      file.match?(%r{\A(?!/|vendor/)(.*/)?(test|spec)s?/(.*/)?(\w+_(test|spec)|(test|spec)_(?!helper)\w+)\.rb\z}) &&
        File.file?(TieoffReport::ROOT + file)
    end

    def while_busy
      self.busy = true
      yield
    ensure
      self.busy = false
    end

    # The lock is held while tests run, so that a Minitest which one of them starts reports nothing.
    def with_lock
      File.open(LOCK, 'a') { |file| yield file.flock(File::LOCK_EX | File::LOCK_NB) }
    end

    def report_on(&run)
      with_lock do
        ENV['SEED'] ||= '1'
        # A test may start Ruby with a RUBYLIB of its own, where this file is not found.
        ENV['RUBYOPT'] = ENV['RUBYOPT']&.sub('-rtieoff_minitest', '')
        has_passed = while_busy(&run)
        Results.record
        TieoffReport.distrust_passes if canary_passes?
        TieoffReport.write
        # Rake stops at the first of its test tasks that fails, and the report tells of failures anyway.
        self.passed = has_passed || Results.any_failed?
        has_passed
      end
    end

    def install
      Object.prepend(LoadsFilesApart)
      TieoffReport.settle_exit_status { passed }
      # Where no file loads, Minitest never runs.
      at_exit { TieoffReport.write }
      TracePoint.new(:end) do |trace|
        next unless defined?(::Minitest::Test) && trace.self.equal?(::Minitest::Test)
        next unless trace.self.method_defined?(:capture_exceptions)

        trace.disable
        ::Minitest.singleton_class.prepend(ReportsRun)
        ::Minitest::CompositeReporter.prepend(ObservesResults)
        ::Minitest::Test.singleton_class.prepend(NotesFile)
        ::Minitest::Test.prepend(FailsOnExit)
      end.enable
    end

    private

    def canary_passes?
      canary = Class.new(::Minitest::Test) do
        def test_values_differ
          holds = TieoffReport.any_holds?(
            -> { assert false }, -> { refute true }, -> { assert_equal 1, 2 }, -> { assert_nil 1 },
            -> { assert_includes [1], 2 }, -> { assert_raises(ArgumentError) {} }
          )
          raise 'They do.' unless holds
        end
      end
      ::Minitest::Runnable.runnables.delete(canary)
      canary.new('test_values_differ').run.passed?
    end
  end

  install if with_lock { |is_free| is_free }
end
