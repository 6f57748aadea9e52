-- A program for -fhpc. Its argument says what it does.
import Control.Concurrent
import Control.Monad
import Parity
import System.Environment
import System.Exit
import System.Posix
import Trace.Hpc.Reflect
import Trace.Hpc.Tix

parityTicks :: IO Integer
parityTicks = do
  Tix modules <- examineTix
  pure (sum [sum ticks | TixModule "Parity" _ _ ticks <- modules])

main :: IO ()
main = do
  [scene] <- getArgs
  case scene of
    "even" -> putStrLn (parity 2)
    "odd" -> putStrLn (parity 1)
    "exit" -> putStrLn (parity 2) >> exitWith (ExitFailure 3)
    "throw" -> fail (parity 2)
    "reflect" -> do
      Tix modules <- examineTix
      print (map tixModuleName modules)
      parityTicks >>= print
      putStrLn (parity 2)
      parityTicks >>= print
      clearTix
      parityTicks >>= print
    "fork" -> do
      children <- replicateM 4 (forkProcess (putStrLn (parity 1)))
      mapM_ (getProcessStatus True False) children
      -- This one ends after its parent.
      parent <- getProcessID
      let linger :: Int -> IO ()
          linger n = getParentProcessID >>= \p -> when (p == parent && n > 0) (threadDelay 10000 >> linger (n - 1))
      _ <- forkProcess (linger 1000 >> putStrLn (parity 3))
      putStrLn (parity 2)
    _ -> die "unknown scene"
