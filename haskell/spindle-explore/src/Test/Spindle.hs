-- | Run a test under many schedules of its threads, inside any test framework.
--
-- > it "sells each seat once" $ exploring 200 $ do
-- >   sold <- mapConcurrently (const (sell office)) "ab"
-- >   catMaybes sold `shouldBe` [1]
module Test.Spindle (exploring, exploringSeeds, ScheduleFailure (..)) where

import Control.Exception (Exception, throwIO)
import Control.Monad (void)
import Data.Word (Word64)
import Test.Spindle.Child
import Test.Spindle.Story

-- | What 'exploring' throws.
data ScheduleFailure = ScheduleFailure
  { failureSeed :: Word64
  , failureMessage :: String
    -- ^ The exception that ended the action, or what else ended its process.
  , failureStory :: [String]
    -- ^ The last steps of its threads.
  }

instance Show ScheduleFailure where
  show (ScheduleFailure seed message story) = unlines $
    ["Fails with seed " ++ show seed ++ ": " ++ message, "", "The story:"] ++ map ("  " ++) story
      ++ ["", "To run only this schedule: exploringSeeds [" ++ show seed ++ "]"]

instance Exception ScheduleFailure

-- | Runs the action under that many schedules, until it throws or deadlocks under one.
--
-- Each run is in a process of its own, in virtual time, which has no thread but those that the
-- action makes. So the action must set up what it uses, and what it does to memory is lost.
--
-- The action runs once, in this process, on GHC's own runtime and in a run that has a seed already.
exploring :: Int -> IO a -> IO ()
exploring count = exploringSeeds (map fromIntegral [1 .. count])

-- | 'exploring' with the given seeds.
exploringSeeds :: [Word64] -> IO a -> IO ()
exploringSeeds [] _ = pure ()
exploringSeeds (seed : rest) action = do
  outcome <- runSeeded seed (void action)
  case outcome of
    Unavailable -> void action
    Passed -> exploringSeeds rest action
    Failed message story -> throwIO (ScheduleFailure seed message (lastSteps story))
