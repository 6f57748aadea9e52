-- n untouched old objects of one kind, then 500 MB of garbage. Ideally the cost does not depend on n.
{-# LANGUAGE MagicHash, UnboxedTuples #-}
import Control.Concurrent
import Control.Concurrent.STM
import Control.Monad
import Data.IORef
import Foreign.StablePtr
import GHC.Exts
import GHC.IO (IO (..))
import Probe
import System.Mem
import System.Mem.StableName

data Held = Small (SmallMutableArray# RealWorld Int) | Big (MutableArray# RealWorld Int)

hold :: Int -> (Int -> IO a) -> IO ()
hold n make = phase "setup" $ do
  xs <- foldM (\acc i -> (: acc) <$> make i) [] [1 .. n]
  _ <- newStablePtr xs
  performMajorGC >> performMajorGC

main :: IO ()
main = runInUnboundThread $ do
  (n, mode) <- sizeArg
  case mode of
    "stableptr" -> hold n newStablePtr
    "stableptr-freed" -> phase "setup" (mapM newStablePtr [1 .. n] >>= mapM_ freeStablePtr >> performMajorGC)
    "stablename" -> hold n (\i -> newIORef i >>= \r -> (,) r <$> (makeStableName $! r))
    "array" -> hold n (\i -> IO (\s -> case newArray# 4# i s of (# t, a #) -> (# t, Big a #)))
    "smallarray" -> hold n (\i -> IO (\s -> case newSmallArray# 4# i s of (# t, a #) -> (# t, Small a #)))
    "ioref" -> hold n newIORef
    "mvar" -> hold n newMVar
    "tvar" -> hold n newTVarIO
    "weak" -> hold n (\i -> newIORef i >>= \r -> (,) r <$> mkWeakIORef r (pure ()))
    "thread" -> hold n (\_ -> newEmptyMVar >>= \v -> v <$ (forkIO (takeMVar v) >> yield))
    "thread-stm" -> hold n (\_ -> newTVarIO False >>= \v -> v <$ (forkIO (atomically (readTVar v >>= check)) >> yield))
    _ -> fail "unknown mode"
  phase "churn" (churn 500)
