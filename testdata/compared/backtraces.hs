-- The backtrace of an exception, a decoded stack and a closure's provenance.
import Control.Exception
import Control.Exception.Backtrace
import Control.Exception.Context
import GHC.InfoProv
import GHC.Stack.CloneStack
import System.Mem

{-# NOINLINE nest #-}
nest :: Int -> IO Int -> IO Int
nest 0 action = action
nest n action = nest (n - 1) action >>= \r -> pure $! r + 1

main :: IO ()
main = do
  setBacktraceMechanismState IPEBacktrace True
  try (nest 2 (throwIO Overflow)) >>= either (putStrLn . displayExceptionContext . someExceptionContext) print
  nest 9000 (cloneMyStack >>= \snapshot -> performBlockingMajorGC >> length <$> decode snapshot) >>= print
  whereFrom nest >>= print
